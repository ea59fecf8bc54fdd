//! Rewrites the body of a vectorized loop as one list of leaves for each phase.
//!
//! Private arrays, and values that pass from one phase to the next, move to buffers whose last
//! subscript is the lane. A scalar that is *uniform*, which is to say equal in all lanes, stays as it
//! is.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use index_vec::IndexVec;

use super::analysis::LoopAnalysis;
use super::phases::{Phase, list_passed_values};
use crate::analysis::footprints::AccessRun;
use crate::ir::{
    Affine, ArrayId, ArrayRef, Body, CastOp, Expr, ExprOp, Instruction, InstructionId, Opcode,
    Operation, Range, Scop, StmtId, Type,
};
use crate::schedule::tree::Leaf;

/// The code of one iteration of the vector loop.
pub struct PhaseLeaves {
    /// Fills the copies of private arrays with the elements that the loop only reads.
    pub copy_in: Vec<Leaf>,
    pub phases: BTreeMap<Phase, Vec<Leaf>>,
    /// Copies the last lane of private arrays back. Only a statement's last iteration needs it.
    pub copy_out: Vec<Leaf>,
}

/// Creates the buffers of one vectorized loop in `scop`, and the code that uses them.
pub struct LaneStorage<'a> {
    pub scop: &'a mut Scop,
    pub analysis: &'a LoopAnalysis,
    pub lane_count: i64,
    /// An instance's index within its tile.
    pub lane_index: Affine,
    /// The type in which a buffer holds an `i1`.
    pub mask_type: Type,
}

impl LaneStorage<'_> {
    pub fn build_leaves(mut self) -> PhaseLeaves {
        let analysis = self.analysis;
        let mut add_copy = |(array, ranges): (&ArrayId, &Vec<Range>)| {
            let extents = ranges.iter().map(|range| range.length().apply(ExprOp::Max, 1));
            (*array, self.add_buffer(self.scop.arrays[*array].element, extents.collect()))
        };
        let copies: BTreeMap<_, _> = analysis.expanded.iter().map(&mut add_copy).collect();
        let to_copy = |array_ref: &ArrayRef, lane: &Affine| {
            let ranges = analysis.expanded.get(&array_ref.array)?;
            let subscripts = array_ref.subscripts.iter().zip(ranges);
            let subscripts = subscripts.map(|(subscript, range)| subscript.clone() - &range.lower);
            let subscripts = subscripts.chain([lane.clone()]).collect();
            Some(ArrayRef { array: copies[&array_ref.array], subscripts })
        };

        let lane = self.lane_index.clone();
        let mut phases: BTreeMap<Phase, Vec<Leaf>> = BTreeMap::new();
        for statement in analysis.span.statement_ids() {
            for (phase, mut body) in self.split_statement(statement) {
                for array_ref in body.instructions.iter_mut().filter_map(Instruction::array_ref_mut)
                {
                    to_copy(array_ref, &lane).into_iter().for_each(|copy| *array_ref = copy);
                }
                let body = Rc::new(self.legalize_buffer_accesses(&body));
                phases.entry(phase).or_default().push(Leaf { statement, body });
            }
        }

        let last_lane = Affine::from(self.lane_count - 1);
        let reads = analysis.expanded_arrays().flat_map(|private| &private.exposed_reads);
        let copy_in =
            self.build_copies(reads, |element| [Some(element.clone()), to_copy(element, &lane)]);
        let writes = analysis.expanded_arrays().flat_map(|private| &private.live_out_writes);
        let copy_out = self
            .build_copies(writes, |element| [to_copy(element, &last_lane), Some(element.clone())]);
        PhaseLeaves { copy_in, phases, copy_out }
    }

    /// Adds a buffer with these extents and then the lanes.
    fn add_buffer(&mut self, element: Type, mut extents: Vec<Expr>) -> ArrayId {
        extents.push(self.lane_count.into());
        let element = if element == Type::BOOL { self.mask_type } else { element };
        self.scop.add_sized_buffer("lanes", element, extents)
    }

    /// The part of a statement's body that each phase runs.
    fn split_statement(&mut self, statement: StmtId) -> BTreeMap<Phase, Body> {
        let source = self.scop.statements[statement].body.clone();
        let phases = &self.analysis.phases[&statement];
        let mut passed: BTreeMap<InstructionId, ArrayRef> = BTreeMap::new();
        for value in list_passed_values(&source, phases) {
            let ty = source[value].ty;
            passed.entry(value).or_insert_with(|| match self.analysis.varying[&statement][value] {
                true => ArrayRef {
                    array: self.add_buffer(ty, Vec::new()),
                    subscripts: vec![self.lane_index.clone()],
                },
                false => ArrayRef::scalar(self.scop.add_buffer("uniform", ty, 0)),
            });
        }
        let build_body = |phase: Phase| {
            let mut body = Body::default();
            let mut copies = IndexVec::<InstructionId, InstructionId>::new();
            for (id, instruction) in source.instructions.iter_enumerated() {
                let access = |stored| {
                    Some(Instruction::access(passed.get(&id)?.clone(), stored, instruction.ty))
                };
                let copy = if phases[id].is_none_or(|own| own == phase) {
                    let copy = body.push(instruction.with_inputs(|input| copies[input]));
                    body.instructions.extend(access(Some(copy)));
                    copy
                } else {
                    // An instruction that this phase does not use is never looked up.
                    access(None).map_or(id, |load| body.push(load))
                };
                copies.push(copy);
            }
            (phase, body.without_dead_code())
        };
        let used: BTreeSet<Phase> = phases.iter().flatten().copied().collect();
        used.into_iter().map(build_body).filter(|(_, body)| !body.instructions.is_empty()).collect()
    }

    /// A leaf for each statement of `runs`, which copies between the two ends that `find_ends`
    /// gives for each element.
    fn build_copies<'r>(
        &self,
        runs: impl Iterator<Item = &'r AccessRun>,
        find_ends: impl Fn(&ArrayRef) -> [Option<ArrayRef>; 2],
    ) -> Vec<Leaf> {
        let mut bodies: BTreeMap<StmtId, Body> = BTreeMap::new();
        for run in runs {
            let template = &self.scop.statements[run.statement].body[run.instructions[0]];
            for offset in 0..run.length {
                let ends = find_ends(&run.first.offset_in_row(offset));
                let [from, to] = ends.map(|end| end.expect("the array of `run` is expanded"));
                let copy = Body::copy(from, to, template);
                bodies.entry(run.statement).or_default().append_slice(&copy, copy.effects());
            }
        }
        let into_leaf = |(statement, body)| Leaf {
            statement,
            body: Rc::new(self.legalize_buffer_accesses(&body)),
        };
        bodies.into_iter().map(into_leaf).collect()
    }

    /// Accesses to buffers and scalars cannot fault, so they need no mask: a predicated store
    /// becomes a select. An `i1` is extended, since a vector of it is packed in memory.
    fn legalize_buffer_accesses(&self, source: &Body) -> Body {
        let mut body = Body::default();
        let mut copies = IndexVec::<InstructionId, InstructionId>::new();
        for instruction in &source.instructions {
            let instruction = instruction.with_inputs(|input| copies[input]);
            let array = instruction.array().map(|array| &self.scop.arrays[array]);
            let Some(array) = array.filter(|array| array.is_buffer() || array.is_register()) else {
                copies.push(body.push(instruction));
                continue;
            };
            let array_ref = instruction.array_ref().expect("an access has an element").clone();
            let ty = instruction.ty;
            let stored_type = if ty == Type::BOOL { array.element } else { ty };
            let cast = |body: &mut Body, op, value, to| match stored_type == ty {
                true => value,
                false => body.push(Instruction::compute(Operation::Cast(op), vec![value], to)),
            };
            let access = |stored| Instruction {
                align: instruction.align,
                ..Instruction::access(array_ref.clone(), stored, stored_type)
            };
            let load = |body: &mut Body| {
                let loaded = body.push(access(None));
                cast(body, CastOp::Trunc, loaded, ty)
            };
            let result = match instruction.opcode {
                Opcode::Store(_) => {
                    let mut value = instruction.operands[0];
                    if let Some(predicate) = instruction.predicate {
                        let operands = vec![predicate, value, load(&mut body)];
                        value = body.push(Instruction::compute(Operation::Select, operands, ty));
                    }
                    let value = cast(&mut body, CastOp::SExt, value, stored_type);
                    body.push(access(Some(value)))
                }
                _ => load(&mut body),
            };
            copies.push(result);
        }
        body
    }
}
