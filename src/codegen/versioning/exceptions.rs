//! Keeps the invariants that the checks compute from raising floating-point exceptions.
//!
//! The source may compute `(int)(length / spacing)` only if `spacing > 0`, but the checks always
//! do. So they first test the operands' bits, and fall back unless the operation is valid.

use inkwell::IntPredicate::{NE, ULT};
use inkwell::values::{BasicValueEnum, InstructionOpcode as LlvmOpcode};

use super::{FastPath, Result};
use crate::llvm::{TypeClass, Value};

impl<'ir> FastPath<'_, 'ir> {
    /// Falls back if `template` on `operands` could be invalid or divide by zero.
    pub(super) fn check_float_operands(
        &mut self,
        template: Value<'ir>,
        operands: &[BasicValueEnum<'ir>],
    ) -> Result<()> {
        use LlvmOpcode::{Call, FAdd, FDiv, FMul, FPToSI, FPToUI, FRem, FSub};
        let calls = |prefix| template.callee().is_some_and(|name| name.starts_with(prefix));
        let (limit, needs_clear_sign) = match (template.opcode(), template.type_class()) {
            (Some(FPToSI), TypeClass::Int(bits)) => (f64::from(bits - 1).exp2(), false),
            (Some(FPToUI), TypeClass::Int(bits)) => (f64::from(bits).exp2(), true),
            (Some(FAdd | FSub | FMul | FDiv | FRem), _) => (f64::INFINITY, false),
            (Some(Call), _) if calls("llvm.fma.") || calls("llvm.fmuladd.") => {
                (f64::INFINITY, false)
            }
            (Some(Call), _) if calls("llvm.sqrt.") => (f64::INFINITY, true),
            _ => return Ok(()),
        };
        for (position, operand) in operands.iter().enumerate() {
            if !operand.is_float_value() {
                continue;
            }
            // Numbers whose sign bit is clear compare as their bits do.
            let bits = self.as_integer(*operand)?;
            let ty = bits.get_type();
            let (limit_bits, magnitude_mask) = match ty.get_bit_width() {
                32 => ((limit as f32).to_bits().into(), (u32::MAX >> 1).into()),
                _ => (limit.to_bits(), u64::MAX >> 1),
            };
            let mask = if needs_clear_sign { u64::MAX } else { magnitude_mask };
            let magnitude =
                self.builder.build_and(bits, ty.const_int(mask, needs_clear_sign), "")?;
            self.add_check(self.compare(ULT, magnitude, ty.const_int(limit_bits, false))?);
            if position == 1 && matches!(template.opcode(), Some(FDiv | FRem)) {
                self.add_check(self.compare(NE, magnitude, ty.const_zero())?);
            }
        }
        self.flush_checks()
    }
}
