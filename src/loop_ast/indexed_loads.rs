//! Widens a load whose subscript is not affine, to one vector load or to one load for each lane.

use super::widening::{Position, Widener};
use crate::ir::{Body, Instruction, InstructionId, Opcode};

impl Widener<'_> {
    /// `load` is `original`, an instruction of `body`, with widened inputs.
    pub(super) fn widen_indexed_load(
        &mut self,
        body: &Body,
        original: &Instruction,
        load: Instruction,
        position: &Position,
    ) -> InstructionId {
        let Some(vector) = self.vector_dimension().filter(|_| load.width > 1) else {
            return self.numbering.compute(load);
        };
        let mut lanes = self.scalarize(&load, position);
        // A scalar index is cheaper than a lane of a vector of indices.
        for (operand_index, operand) in original.operands.iter().enumerate() {
            if matches!(body[*operand].opcode, Opcode::Index(_)) {
                let indices =
                    self.scalarize(&body[*operand].clone().with_width(load.width), position);
                for (lane, index) in lanes.iter_mut().zip(indices) {
                    lane.operands[operand_index] = self.numbering.compute(index);
                }
            }
        }
        if body.is_contiguous_indexed_load(original, vector.symbol) {
            let operands = lanes.swap_remove(0).operands;
            return self.numbering.compute(Instruction { operands, ..load });
        }
        let lanes = lanes.into_iter().map(|lane| self.numbering.compute(lane)).collect();
        self.build_vector(lanes, load.width)
    }
}
