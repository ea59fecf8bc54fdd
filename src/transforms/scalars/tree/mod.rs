//! Rebuilds at the start of one statement the values that it reads from scalars.
//!
//! The *operand tree* of a value is all that it was computed from. Each node of the tree is
//! obtained by the first method that can: a copy of a leaf or of an operation, a repeat of a load,
//! or a reload from an element that is known to hold it.
//!
//! ```text
//! S: t = alpha * A[i];      T: B[i] = t      becomes      T: B[i] = alpha * A[i]
//! ```
//!
//! The nodes go to a staging statement. Only the trees that succeed as a whole enter the statement.

mod splice;

pub use splice::SpliceResult;

use std::collections::BTreeMap;

use index_vec::IndexVec;
use isl_sys::{PwMultiAff, Result, Set};

use super::forward::Rules;
use super::known::{AvailableValueSearch, Elements};
use super::operations::{estimate_cost, is_safe_division};
use super::trace::{Frame, Tracer};
use crate::analysis::ProgramPoint;
use crate::ir::{
    Affine, ArrayId, Body, Instruction, InstructionId, MemoryKind, Opcode, Operation, Provenance,
    Statement, StmtId, sets,
};

/// Bounds the stack.
const MAX_TREE_HEIGHT: usize = 512;
/// How many cheap operations may be repeated in each iteration of a deeper loop.
const MAX_ADDED_COST: u32 = 8;

/// How a node of the staging statement was obtained.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Leaf,
    ReadOnly,
    Copy,
    KnownLoad,
    Reload,
}

struct ForwardingStep {
    method: Method,
    /// What the node's tree adds to each iteration of a deeper loop.
    cost: u32,
    /// The frame and the node that it stands for.
    origin: (usize, InstructionId),
}

pub struct Forwarder<'a, 'b> {
    tracer: &'b mut Tracer<'a>,
    rules: Rules,
    /// The first is that of the target. All have its domain.
    frames: Vec<Frame>,
    frames_of: BTreeMap<StmtId, Vec<usize>>,
    staging: Statement,
    steps: IndexVec<InstructionId, ForwardingStep>,
    /// The answer for each node of each frame. On failure, a part of the domain to try instead.
    outcomes: BTreeMap<(usize, InstructionId), Outcome>,
    read_only: BTreeMap<ArrayId, InstructionId>,
    /// The loads of scalars that are being followed.
    following: Vec<ProgramPoint>,
    height: usize,
}

type Outcome = std::result::Result<InstructionId, Option<Set>>;

impl<'a, 'b> Forwarder<'a, 'b> {
    pub fn new(tracer: &'b mut Tracer<'a>, rules: Rules, target: StmtId, domain: Set) -> Self {
        let staging = Statement {
            domain: domain.clone(),
            ..tracer.statement(target).with_body(Body::default())
        };
        Self {
            frames: vec![tracer.build_identity_frame(target, domain)],
            tracer,
            rules,
            frames_of: BTreeMap::new(),
            staging,
            steps: IndexVec::new(),
            outcomes: BTreeMap::new(),
            read_only: BTreeMap::new(),
            following: Vec::new(),
            height: 0,
        }
    }

    fn obtain(&mut self, frame: usize, inst: InstructionId) -> Result<Outcome> {
        if let Some(outcome) = self.outcomes.get(&(frame, inst)) {
            return Ok(outcome.clone());
        }
        if self.height == MAX_TREE_HEIGHT {
            return Ok(Err(None));
        }
        self.height += 1;
        let outcome = self.try_methods(frame, inst)?;
        self.height -= 1;
        self.outcomes.insert((frame, inst), outcome.clone());
        Ok(outcome)
    }

    fn try_methods(&mut self, frame: usize, inst: InstructionId) -> Result<Outcome> {
        type Try<'a, 'b> = fn(&mut Forwarder<'a, 'b>, usize, InstructionId) -> Result<Outcome>;
        let point = self.frames[frame].point(inst);
        let methods: &[Try] = match self.definition(frame, inst).opcode {
            Opcode::Constant(_) | Opcode::Invariant(_) | Opcode::Index(_) => &[Self::copy_leaf],
            Opcode::Load(_) if self.tracer.loaded_scalar(point).is_some() => {
                &[Self::copy_read_only, Self::follow, Self::reload, Self::repeat_scalar_load]
            }
            Opcode::Load(_) => &[Self::repeat_load],
            _ if self.rules.prefer_reload => &[Self::reload, Self::copy_operation],
            _ if self.can_copy(frame, inst) => &[Self::copy_operation],
            _ => &[Self::reload],
        };
        let mut cut = None;
        for method in methods {
            match method(self, frame, inst)? {
                Ok(obtained) => return Ok(Ok(obtained)),
                Err(suggested) => cut = cut.or(suggested),
            }
        }
        Ok(Err(cut))
    }

    fn definition(&self, frame: usize, inst: InstructionId) -> &'a Instruction {
        &self.tracer.statement(self.frames[frame].stmt).body[inst]
    }

    fn add(
        &mut self,
        inst: Instruction,

        method: Method,
        cost: u32,
        origin: (usize, InstructionId),
    ) -> Outcome {
        let cost =
            inst.inputs().fold(cost, |sum, input| sum.saturating_add(self.steps[input].cost));
        if cost > MAX_ADDED_COST {
            return Err(None);
        }
        self.steps.push(ForwardingStep { method, cost, origin });
        Ok(self.staging.body.push(inst))
    }

    fn copy_leaf(&mut self, frame: usize, inst: InstructionId) -> Result<Outcome> {
        let mut copy = Instruction { predicate: None, ..self.definition(frame, inst).clone() };
        if let Opcode::Index(function) = &mut copy.opcode
            && !self.tracer.is_same_iteration(&self.frames[frame])
        {
            let Frame { stmt, instances, .. } = &self.frames[frame];
            let in_origin = function.to_pw_aff(self.tracer.statement(*stmt).rank());
            let in_target = in_origin.pullback_pw_multi_aff(PwMultiAff::from_map(instances));
            *function = Affine::from_pw_aff(in_target, &self.staging.domain)?;
        }
        Ok(self.add(copy, Method::Leaf, 0, (frame, inst)))
    }

    fn copy_read_only(&mut self, frame: usize, inst: InstructionId) -> Result<Outcome> {
        let scalar = self.tracer.program_order.array_ref(self.frames[frame].point(inst)).array;
        if !self.tracer.program_order.writes(scalar).is_empty() {
            return Ok(Err(None));
        }
        if let Some(&load) = self.read_only.get(&scalar) {
            return Ok(Ok(load));
        }
        let outcome = self.load_scalar_again(frame, inst, Method::ReadOnly)?;
        self.read_only.extend(outcome.as_ref().ok().map(|&load| (scalar, load)));
        Ok(outcome)
    }

    fn repeat_scalar_load(&mut self, frame: usize, inst: InstructionId) -> Result<Outcome> {
        if frame == 0 || !self.rules.scalar_leaves {
            return Ok(Err(None));
        }
        self.load_scalar_again(frame, inst, Method::Leaf)
    }

    fn load_scalar_again(
        &mut self,
        frame: usize,
        inst: InstructionId,
        method: Method,
    ) -> Result<Outcome> {
        let (Elements { location, .. }, None) =
            self.tracer.track_elements(&self.frames[frame], inst)?
        else {
            return Ok(Err(None));
        };
        let provenance = Provenance { original: Some(location), new: None };
        let load =
            Instruction { predicate: None, provenance, ..self.definition(frame, inst).clone() };
        Ok(self.add(load, method, 0, (frame, inst)))
    }

    /// Obtains the value that was stored to a scalar.
    fn follow(&mut self, frame: usize, inst: InstructionId) -> Result<Outcome> {
        let point = self.frames[frame].point(inst);
        let scalar = self.tracer.program_order.array_ref(point).array;
        let is_followed =
            self.rules.through_phis || self.tracer.scop.arrays[scalar].kind == MemoryKind::Value;
        if !is_followed || self.following.contains(&point) || self.tracer.is_accumulator(scalar) {
            return Ok(Err(None));
        }
        let mut origins = self.tracer.origins(&self.frames[frame], inst)?.unwrap_or_default();
        if origins.len() != 1 {
            return Ok(Err(origins.first().map(|(part, _)| part.domain.clone())));
        }
        let (origin, value) = origins.remove(0);
        let Some(origin) = self.intern(origin)? else { return Ok(Err(None)) };
        self.following.push(point);
        let outcome = self.obtain(origin, value);
        self.following.pop();
        outcome
    }

    /// The number of a frame, so that a node that is reached twice is obtained once.
    fn intern(&mut self, mut frame: Frame) -> Result<Option<usize>> {
        frame.domain = self.staging.domain.clone();
        let is_same_iteration = self.tracer.is_same_iteration(&frame);
        if !is_same_iteration {
            match sets::find_single_function(&frame.instances)? {
                Some(function) => frame.instances = function,
                None if self.rules.prefer_reload => return Ok(None),
                None => {}
            }
        }
        let known = self.frames_of.entry(frame.stmt).or_default();
        for &index in known.iter() {
            let other = &self.frames[index];
            if other.depth == frame.depth
                && (is_same_iteration || other.instances.plain_is_equal(&frame.instances)?)
            {
                return Ok(Some(index));
            }
        }
        known.push(self.frames.len());
        self.frames.push(frame);
        Ok(Some(self.frames.len() - 1))
    }

    fn can_copy(&self, frame: usize, inst: InstructionId) -> bool {
        let definition = self.definition(frame, inst);
        let divisor = definition.operands.get(1).map(|&divisor| self.definition(frame, divisor));
        match &definition.opcode {
            Opcode::Compute(Operation::Freeze | Operation::CallWithErrno(_), _) => false,
            // The copy runs only where the original did, on the same operands, so it traps no more.
            Opcode::Compute(..) if self.rules.prefer_reload => {
                self.rules.peel || self.tracer.is_same_iteration(&self.frames[frame])
            }
            Opcode::Compute(operation, _) => {
                operation.is_speculatable() || is_safe_division(operation, divisor)
            }
            _ => false,
        }
    }

    fn copy_operation(&mut self, frame: usize, inst: InstructionId) -> Result<Outcome> {
        let Frame { target, stmt, .. } = self.frames[frame];
        let definition = self.definition(frame, inst);
        let (Opcode::Compute(operation, _), true) =
            (&definition.opcode, self.can_copy(frame, inst))
        else {
            return Ok(Err(None));
        };
        let program_order = &self.tracer.program_order;
        let is_deeper = self.rules.prefer_reload
            && program_order.depth(target) > program_order.shared_loops(target, stmt);
        let cost = if is_deeper { estimate_cost(operation) } else { 0 };
        if cost > MAX_ADDED_COST {
            return Ok(Err(None));
        }
        Ok(self
            .with_inputs(frame, definition)?
            .and_then(|copy| self.add(copy, Method::Copy, cost, (frame, inst))))
    }

    /// A copy of a node on inputs in the staging statement.
    fn with_inputs(
        &mut self,
        frame: usize,
        inst: &Instruction,
    ) -> Result<std::result::Result<Instruction, Option<Set>>> {
        let mut copy = inst.clone();
        for input in copy.operands.iter_mut().chain(&mut copy.predicate) {
            match self.obtain(frame, *input)? {
                Ok(obtained) => *input = obtained,
                Err(cut) => return Ok(Err(cut)),
            }
        }
        Ok(Ok(copy))
    }

    fn repeat_load(&mut self, frame: usize, inst: InstructionId) -> Result<Outcome> {
        let definition = self.definition(frame, inst);
        if definition.predicate.is_none() || !self.rules.known {
            return self.load_available_value(frame, inst, Method::KnownLoad);
        }
        let Some(elements) = self.tracer.find_unchanged_elements(&self.frames[frame], inst)? else {
            return self.load_available_value(frame, inst, Method::Reload);
        };
        match self.with_inputs(frame, definition)? {
            Ok(copy) => self.load(copy, elements, Method::KnownLoad, (frame, inst)),
            Err(cut) => Ok(Err(cut)),
        }
    }

    fn reload(&mut self, frame: usize, inst: InstructionId) -> Result<Outcome> {
        self.load_available_value(frame, inst, Method::Reload)
    }

    fn load_available_value(
        &mut self,
        frame: usize,
        inst: InstructionId,
        method: Method,
    ) -> Result<Outcome> {
        let definition = self.definition(frame, inst);
        if !self.rules.known {
            return Ok(Err(None));
        }
        let search = AvailableValueSearch {
            through_scalars: self.rules.through_phis,
            piecewise: !self.rules.prefer_reload,
        };
        let Some(elements) =
            self.tracer.find_elements_holding(&self.frames[frame], inst, search)?
        else {
            return Ok(Err(None));
        };
        let source = definition.source.filter(|_| method == Method::KnownLoad);
        let load = Instruction {
            source,
            ..Instruction::new(definition.opcode.clone(), Vec::new(), definition.ty)
        };
        self.load(load, elements, method, (frame, inst))
    }

    fn load(
        &mut self,
        mut inst: Instruction,
        elements: Elements,
        method: Method,
        origin: (usize, InstructionId),
    ) -> Result<Outcome> {
        inst.opcode = Opcode::Load(elements.location.to_array_ref(&self.staging.domain)?);
        inst.align = elements.align;
        inst.provenance = Provenance { original: None, new: Some(elements.location.relation) };
        Ok(self.add(inst, method, 0, origin))
    }
}
