//! Follows a value back from the statement that uses it, through the scalars that carried it.

use std::collections::BTreeMap;
use std::rc::Rc;

use isl_sys::{Map, Result, Set};

use super::is_scalar;
use crate::analysis::{LiveRange, ProgramOrder, ProgramPoint, ValueFlow};
use crate::ir::{ArrayId, InstructionId, Scop, Statement, StmtId};

/// For some instances of a target statement, one instance each of a statement that ran before.
#[derive(Clone)]
pub struct Frame {
    pub target: StmtId,
    pub stmt: StmtId,
    /// The instances of the target that are meant.
    pub domain: Set,
    /// A function on at least `domain`.
    pub instances: Map,
    /// Both are in the same iteration of at least this many loops.
    pub depth: usize,
}

impl Frame {
    pub fn point(&self, inst: InstructionId) -> ProgramPoint {
        ProgramPoint { stmt: self.stmt, inst }
    }

    /// From an instruction to the start of the target.
    pub fn live_range(&self, inst: InstructionId) -> LiveRange {
        let instances = self.instances.clone();
        LiveRange {
            start: self.point(inst),
            end: ProgramPoint::start(self.target),
            instances,
            depth: self.depth,
        }
    }
}

/// The result of an instruction in the instances of a frame.
pub type TracedValue = (Frame, InstructionId);

/// The data flow of a model that does not change, computed on demand.
pub struct Tracer<'a> {
    pub program_order: ProgramOrder<'a>,
    pub scop: &'a Scop,
    flows: BTreeMap<ProgramPoint, Rc<ValueFlow>>,
}

impl<'a> Tracer<'a> {
    pub fn new(scop: &'a Scop) -> Self {
        Self { program_order: ProgramOrder::new(scop), scop, flows: BTreeMap::new() }
    }

    pub fn statement(&self, stmt: StmtId) -> &'a Statement {
        &self.scop.statements[stmt]
    }

    pub fn flow(&mut self, load: ProgramPoint) -> Result<Rc<ValueFlow>> {
        if !self.flows.contains_key(&load) {
            self.flows.insert(load, self.program_order.compute_value_flow(load)?.into());
        }
        Ok(self.flows[&load].clone())
    }

    /// The scalar that a program point reads, if it does.
    pub fn loaded_scalar(&self, point: ProgramPoint) -> Option<ArrayId> {
        let instruction = self.program_order.instruction(point);
        instruction.array().filter(|&array| instruction.is_load() && is_scalar(self.scop, array))
    }

    /// The frame of a target's own instances.
    pub fn build_identity_frame(&self, target: StmtId, domain: Set) -> Frame {
        let depth = self.program_order.depth(target);
        let instances = self.program_order.same_iteration(target, target, depth);
        Frame { target, stmt: target, domain, instances, depth }
    }

    /// Whether the frame is the target's iteration of all the loops around its statement.
    pub fn is_same_iteration(&self, frame: &Frame) -> bool {
        frame.depth == self.program_order.depth(frame.stmt)
    }

    /// The values that a load of a scalar reads, on disjoint parts of the frame's domain, most
    /// recent first. `None` if a may-write or the initial contents may be seen.
    pub fn origins(
        &mut self,
        frame: &Frame,
        load: InstructionId,
    ) -> Result<Option<Vec<TracedValue>>> {
        let flow = self.flow(frame.point(load))?;
        let restricted = || frame.instances.clone().intersect_domain(&frame.domain);
        if let Some(unwritten) = &flow.unwritten
            && !self
                .program_order
                .is_always_empty(&restricted().intersect_range(unwritten).domain())?
        {
            return Ok(None);
        }
        let mut origins = Vec::new();
        for source in &flow.sources {
            let (stmt, depth) = (source.point.stmt, frame.depth.min(source.depth));
            let composed = || restricted().apply_range(&source.instances);
            let domain =
                if flow.sources.len() == 1 { frame.domain.clone() } else { composed().domain() };
            if flow.sources.len() > 1 && self.program_order.is_always_empty(&domain)? {
                continue;
            }
            let store = &self.statement(stmt).body[source.point.inst];
            if !source.is_must_write || store.ty != self.statement(frame.stmt).body[load].ty {
                return Ok(None);
            }
            let instances = if depth == self.program_order.depth(stmt) {
                self.program_order.same_iteration(frame.target, stmt, depth)
            } else {
                composed()
            };
            origins.push((
                Frame { target: frame.target, stmt, domain, instances, depth },
                store.operands[0],
            ));
        }
        Ok(Some(origins))
    }

    /// Whether a statement computes the scalar from its own old value and keeps the result in no
    /// array, so that following it back would never end.
    pub fn is_accumulator(&self, scalar: ArrayId) -> bool {
        self.program_order.writes(scalar).iter().any(|write| {
            let statement = self.statement(write.stmt);
            let value = statement.body[write.inst].operands[0];
            let is_kept = statement.body.indexed_stores().any(|(store, access)| {
                statement.body[store].operands[0] == value && !is_scalar(self.scop, access.array)
            });
            let needed = statement.body.compute_backward_slice([value]);
            let is_old_value = |read: &ProgramPoint| read.stmt == write.stmt && needed[read.inst];
            !is_kept && self.program_order.reads(scalar).iter().any(is_old_value)
        })
    }
}
