//! What LLVM's loop passes may do with a lowered loop.

use super::LoweringContext;
use crate::ir::{ArrayRef, Body, Expr, Instruction, Stride};
use crate::schedule::tree::{LoopKind, ScheduleLoop, ScheduleTree};

/// The largest body, in instructions, for which the loop overhead matters.
const MAX_INTERLEAVED_INSTRUCTIONS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopHint {
    DisableVectorization,
    /// Vectorize it, if LLVM's own dependence analysis allows.
    Vectorize,
    /// Vectorize it: its iterations touch different elements.
    Independent,
}

impl LoweringContext<'_> {
    /// For the loop whose body this context lowers.
    pub(super) fn choose_hint(&self, header: &ScheduleLoop, body: &ScheduleTree) -> LoopHint {
        let is_scalar = self.lanes.iter().all(|lane| lane.width == 1);
        if body.loops().next().is_some()
            || !is_scalar
            || !header.is_point_loop()
            || header.kind == LoopKind::Short
        {
            return LoopHint::DisableVectorization;
        }
        let bodies = self.bind_leaves(body);
        // Contraction may have given all iterations one element.
        let is_distinct = |array_ref: &ArrayRef| {
            array_ref.has_symbol(header.variable)
                || self.promoted.contains_key(array_ref)
                || self.scop.arrays[array_ref.array].is_register()
        };
        let are_stores_distinct = bodies.iter().flat_map(Body::stores).all(is_distinct);
        if header.kind == LoopKind::Independent && are_stores_distinct {
            LoopHint::Independent
        } else {
            LoopHint::Vectorize
        }
    }

    /// How many vectors of that loop LLVM should run at once. It interleaves scalar code badly, and
    /// strides may keep the loop scalar.
    pub(super) fn choose_interleave_count(
        &self,
        header: &ScheduleLoop,
        body: &ScheduleTree,
    ) -> u32 {
        let instruction_count: usize = body.leaves().map(|leaf| leaf.body.instructions.len()).sum();
        if !self.lanes.is_empty() || instruction_count > MAX_INTERLEAVED_INSTRUCTIONS {
            return 1;
        }
        let along = Expr::Symbol(header.variable);
        let is_dense = |(access, array_ref): (&Instruction, &ArrayRef)| {
            let stride = self.scop.arrays[array_ref.array].stride(array_ref, &along);
            matches!(stride, Stride::Bytes(step) if step.abs() <= access.ty.bytes().into())
        };
        if self.bind_leaves(body).iter().flat_map(Body::accesses).all(is_dense) { 2 } else { 1 }
    }

    fn bind_leaves(&self, body: &ScheduleTree) -> Vec<Body> {
        body.leaves().map(|leaf| self.path.bind(self.scop, leaf)).collect()
    }
}
