//! Evaluation trusts `nsw` and the other poison-generating flags, because a branch on poison, or
//! an access through it, is undefined. `freeze` makes both defined, so the flags of the
//! instructions behind a `freeze` become assumptions.

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::ScalarEvolution;
use super::evaluate::{NOT_AFFINE, ok_unless_fatal};
use crate::diagnostics::Result;
use crate::frontend::symbols::symbolic::{Assumption, Assumptions, SymbolicValue};
use crate::llvm::{BlockId, Value};

/// The maximum number of instructions behind one `freeze`.
const MAX_INSTRUCTIONS: usize = 64;

impl<'ir> ScalarEvolution<'_, '_, 'ir> {
    /// The assumptions under which the polynomial of `value` is correct without any flag.
    pub(super) fn assume_not_poison(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
    ) -> Result<Assumptions> {
        let (mut pending, mut visited) = (vec![value], Vec::new());
        let mut assumptions = Assumptions::new();
        while let Some(value) = pending.pop() {
            let Some(opcode) = value.opcode().filter(|_| !visited.contains(&value)) else {
                continue;
            };
            let is_inside = self.region.defining_block(value).is_some();
            if matches!(opcode, LlvmOpcode::Load | LlvmOpcode::Freeze)
                || opcode == LlvmOpcode::Phi && !is_inside
            {
                continue;
            }
            let flags = value.flags();
            if visited.len() == MAX_INSTRUCTIONS || flags.disjoint {
                return Err(NOT_AFFINE);
            }
            visited.push(value);
            pending.extend(value.operands().filter(|_| opcode != LlvmOpcode::Phi));
            if flags.same_sign || flags.non_negative {
                for operand in value.operands() {
                    let number = ok_unless_fatal(self.evaluate_integer(operand, block))?;
                    assumptions.extend(number.map(|number| Assumption::NonNegative(number.poly)));
                }
            }
            if (flags.no_signed_wrap || flags.no_unsigned_wrap || opcode == LlvmOpcode::Phi)
                && let Some(number) = ok_unless_fatal(self.evaluate_at(value, block))?
                && number.base.is_none()
            {
                let bits = self.width(value)?;
                let wrapping = SymbolicValue { poly: number.poly, ..SymbolicValue::default() };
                if number.signed {
                    assumptions.extend(wrapping.clone().into_signed(bits).assumptions);
                }
                if number.unsigned {
                    assumptions.extend(wrapping.into_unsigned(bits).assumptions);
                }
            }
        }
        Ok(assumptions)
    }
}
