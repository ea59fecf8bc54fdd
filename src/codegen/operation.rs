//! Arithmetic at any vector width.

use inkwell::values::{BasicValue, BasicValueEnum, InstructionOpcode as LlvmOpcode};
use inkwell::{FloatPredicate as F, IntPredicate as I};

use super::{Emitter, Result, Slot};
use crate::ir::{BinaryOp, CastOp, FastMath, FloatPredicate, Instruction, IntPredicate, Operation};
use crate::llvm::build_copy;

/// Applies a builder method that takes scalars or vectors to operands that may be either.
macro_rules! at_any_width {
    ($scalar:ident, |$($name:ident),+| $body:expr) => {
        if [$($name),+][0].is_vector_value() {
            $(let $name = $name.into_vector_value();)+
            $body?.as_basic_value_enum()
        } else {
            $(let $name = $name.$scalar();)+
            $body?.as_basic_value_enum()
        }
    };
}

impl<'ir> Emitter<'_, '_, 'ir> {
    pub(super) fn emit_operation(
        &mut self,
        instruction: &Instruction,
        operation: &Operation,
        flags: FastMath,
        operands: &[BasicValueEnum<'ir>],
        predicate: Option<BasicValueEnum<'ir>>,
    ) -> Result<BasicValueEnum<'ir>> {
        let ty = self.llvm_type(instruction.ty, instruction.width);
        let operand = |position: usize| operands.get(position).copied().unwrap_or(ty.const_zero());
        let (a, b, builder) = (operand(0), operand(1), self.builder());
        let result = match (operation, predicate) {
            (Operation::SqrtWithErrno, _) => {
                self.record_domain_error(instruction, a)?;
                self.call_intrinsic("llvm.sqrt", &[ty], operands)?
                    .try_as_basic_value()
                    .unwrap_basic()
            }
            (Operation::IndexedLoad(base), _) => {
                let address = self.emit_indexed_address(*base, instruction.ty, operands)?;
                return self.emit_access(instruction, address, None, predicate);
            }
            (Operation::ColdPathCall { call, part }, _) => {
                return self.emit_cold_path_call(*call, *part, instruction.width, operands);
            }
            (Operation::Binary(op), Some(predicate)) => {
                // An inactive lane divides by one.
                let divisor = self.select(
                    predicate,
                    b,
                    self.emit_splat_one(instruction.ty, instruction.width),
                )?;
                builder.build_binop(binary_opcode(*op), a, divisor, "")?
            }
            (_, Some(predicate)) => {
                return self.emit_guarded(predicate, ty, |this| {
                    this.emit_operation(instruction, operation, flags, operands, None)
                });
            }
            (Operation::Binary(op), _) => builder.build_binop(binary_opcode(*op), a, b, "")?,
            (Operation::FNeg, _) => {
                at_any_width!(into_float_value, |a| builder.build_float_neg(a, ""))
            }
            (Operation::IntCompare(comparison), _) if a.is_pointer_value() => builder
                .build_int_compare(
                    int_predicate(*comparison),
                    a.into_pointer_value(),
                    b.into_pointer_value(),
                    "",
                )?
                .into(),
            (Operation::IntCompare(comparison), _) => {
                at_any_width!(into_int_value, |a, b| builder.build_int_compare(
                    int_predicate(*comparison),
                    a,
                    b,
                    ""
                ))
            }
            (Operation::FloatCompare(comparison), _) => {
                self.compare_floats(float_predicate(*comparison), a, b)?
            }
            (Operation::Cast(op), _) => builder.build_cast(cast_opcode(*op), a, ty, "")?,
            (Operation::Select, _) => self.select(a, b, operands[2])?,
            (Operation::Freeze, _) => crate::llvm::build_freeze(builder, a),
            (Operation::Intrinsic(name), _) => {
                self.call_intrinsic(name, &[ty], operands)?.try_as_basic_value().unwrap_basic()
            }
            (Operation::Opaque(original) | Operation::CallWithErrno(original), _) => {
                let original =
                    self.fast.instruction(*original).expect("an opaque node copies an instruction");
                return Ok(build_copy(builder, original, operands).basic());
            }
        };
        // The front end has decided what is fused.
        let flags = if flags.allow_reassociation() { flags } else { flags.without_contraction() };
        let emitted =
            result.as_instruction_value().filter(|_| flags.0 != 0 && !operands.contains(&result));
        // Flags that an instruction cannot take are only permissions, and may be lost.
        _ = emitted.map(|emitted| {
            emitted.set_fast_math_flags(inkwell::values::FastMathFlags::from_bits_truncate(flags.0))
        });
        Ok(result)
    }

    fn select(
        &self,
        condition: BasicValueEnum<'ir>,
        yes: BasicValueEnum<'ir>,
        no: BasicValueEnum<'ir>,
    ) -> Result<BasicValueEnum<'ir>> {
        Ok(at_any_width!(into_int_value, |condition| self
            .builder()
            .build_select(condition, yes, no, "")))
    }

    fn compare_floats(
        &self,
        comparison: F,
        a: BasicValueEnum<'ir>,
        b: BasicValueEnum<'ir>,
    ) -> Result<BasicValueEnum<'ir>> {
        Ok(at_any_width!(into_float_value, |a, b| self
            .builder()
            .build_float_compare(comparison, a, b, "")))
    }

    fn record_domain_error(
        &mut self,
        sqrt_call: &Instruction,
        operand: BasicValueEnum<'ir>,
    ) -> Result<()> {
        self.domain_error = self.domain_error.or(sqrt_call.source);
        let (builder, slot) = (self.builder(), self.slots[&Slot::DomainError]);
        let is_negative = self.compare_floats(F::OLT, operand, operand.get_type().const_zero())?;
        let any = self.emit_any_lane(is_negative)?;
        let before = builder.build_load(any.get_type(), slot, "")?.into_int_value();
        builder.build_store(slot, builder.build_or(before, any, "")?)?;
        Ok(())
    }
}

/// Defines a conversion between two enums from pairs of their variants.
macro_rules! conversion {
    ($name:ident: $from:ident => $to:ident { $($a:ident $b:ident),+ }) => {
        fn $name(from: $from) -> $to {
            match from { $($from::$a => $to::$b),+ }
        }
    };
}

conversion!(binary_opcode: BinaryOp => LlvmOpcode {
    Add Add, Sub Sub, Mul Mul, SDiv SDiv, UDiv UDiv, SRem SRem, URem URem, Shl Shl, LShr LShr,
    AShr AShr, And And, Or Or, Xor Xor, FAdd FAdd, FSub FSub, FMul FMul, FDiv FDiv, FRem FRem
});
conversion!(cast_opcode: CastOp => LlvmOpcode {
    Trunc Trunc, ZExt ZExt, SExt SExt, FpTrunc FPTrunc, FpExt FPExt, FpToUi FPToUI, FpToSi FPToSI,
    UiToFp UIToFP, SiToFp SIToFP, BitCast BitCast
});
conversion!(int_predicate: IntPredicate => I {
    Eq EQ, Ne NE, Ugt UGT, Uge UGE, Ult ULT, Ule ULE, Sgt SGT, Sge SGE, Slt SLT, Sle SLE
});
conversion!(float_predicate: FloatPredicate => F {
    Oeq OEQ, Ogt OGT, Oge OGE, Olt OLT, Ole OLE, One ONE, Ord ORD, Uno UNO, Ueq UEQ, Ugt UGT,
    Uge UGE, Ult ULT, Ule ULE, Une UNE
});
