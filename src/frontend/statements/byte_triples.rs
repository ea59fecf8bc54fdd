//! Builds a load or a store of `i24` from those of its three bytes.

use super::assembler::StatementAssembler;
use super::statement_builder::StatementBuilder;
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::arrays::references::{AccessSite, BYTE, BYTE_TRIPLE};
use crate::ir::{BinaryOp, CastOp, InstructionId, Operation, Type};

/// The bytes are combined in this type, which has vector instructions.
const WORD: Type = Type::Int { bits: 32 };

impl<'ir> StatementAssembler<'_, '_, 'ir> {
    /// Stores `stored`, or loads if it is `None`. Returns the value.
    pub(super) fn access_byte_triple(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        site: AccessSite<'ir>,
        stored: Option<InstructionId>,
        predicate: Option<InstructionId>,
    ) -> Result<InstructionId> {
        let cast = |builder: &mut StatementBuilder, op, value, ty| {
            builder.compute(Operation::Cast(op), vec![value], ty)
        };
        let shifts = if self.region.function.is_big_endian() { [16, 8, 0] } else { [0, 8, 16] };
        let stored_word = stored.map(|stored| cast(builder, CastOp::ZExt, stored, WORD));
        let mut parts = Vec::new();
        for (field, bit_count) in shifts.into_iter().enumerate() {
            let shift = |builder: &mut StatementBuilder, op, word| {
                let operands = vec![word, builder.constant(bit_count, WORD)];
                if bit_count == 0 {
                    word
                } else {
                    builder.compute(Operation::Binary(op), operands, WORD)
                }
            };
            let stored_byte = stored_word.map(|word| {
                let shifted = shift(builder, BinaryOp::LShr, word);
                cast(builder, CastOp::Trunc, shifted, BYTE)
            });
            let site = AccessSite { field, ..site };
            let byte = self.access_site(builder, site, stored_byte, (BYTE, 1), predicate)?;
            if stored.is_none() {
                let word = cast(builder, CastOp::ZExt, byte, WORD);
                parts.push(shift(builder, BinaryOp::Shl, word));
            }
        }
        let loaded = builder.reduce(BinaryOp::Or, parts, WORD);
        let loaded = loaded.map(|word| cast(builder, CastOp::Trunc, word, BYTE_TRIPLE));
        stored.or(loaded).ok_or(RejectReason::Unsupported)
    }
}
