//! Masks: tests for active lanes, skipped regions, and harmless operands for inactive lanes.
//!
//! A predicated floating-point operation runs on zeros in its inactive lanes, and divides by one
//! there, so it raises no exception. Its result is zero too, so a chain of operations under one
//! predicate masks only the values that enter it.
//!
//! LLVM assumes that exceptions are not observed, and would remove a `select` that only prevents
//! one. So the masks are combined with a zero that LLVM cannot see through.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use inkwell::IntPredicate;
use inkwell::values::{BasicValueEnum, InstructionOpcode as LlvmOpcode, IntValue};

use super::{Emitter, Result};
use crate::ir::{BinaryOp, Body, Instruction, InstructionId, Opcode, Operation, Type};

/// By instruction and predicate: the instruction's value with zero in the inactive lanes.
pub type MaskedValues<'ir> = HashMap<(InstructionId, InstructionId), BasicValueEnum<'ir>>;

impl<'ir> Emitter<'_, '_, 'ir> {
    /// The lanes of `mask` as the bits of an integer.
    pub(super) fn emit_lane_bits(&self, mask: BasicValueEnum<'ir>) -> Result<IntValue<'ir>> {
        let BasicValueEnum::VectorValue(vector) = mask else { return Ok(mask.into_int_value()) };
        let bits = self.llvm_type(Type::Int { bits: vector.get_type().get_size() }, 1);
        Ok(self.builder().build_bit_cast(mask, bits, "")?.into_int_value())
    }

    /// Whether any lane of `mask`, which may be a scalar, is set.
    pub(super) fn emit_any_lane(&self, mask: BasicValueEnum<'ir>) -> Result<IntValue<'ir>> {
        let bits = self.emit_lane_bits(mask)?;
        let zero = bits.get_type().const_zero();
        Ok(self.builder().build_int_compare(IntPredicate::NE, bits, zero, "")?)
    }

    /// The scalar `predicate`, such that a branch on it tells LLVM nothing about `predicate`.
    /// LLVM's loop vectorizer may turn that branch back into a mask.
    pub(super) fn emit_opaque_condition(
        &mut self,
        predicate: BasicValueEnum<'ir>,
    ) -> Result<IntValue<'ir>> {
        let zero = self.emit_opaque_zero(Type::BOOL, 1)?;
        Ok(self.builder().build_xor(predicate.into_int_value(), zero.into_int_value(), "")?)
    }

    /// `value`, such that the back end cannot fuse its computation with its users.
    pub(super) fn emit_fusion_barrier(
        &mut self,
        instruction: &Instruction,
        value: BasicValueEnum<'ir>,
    ) -> Result<BasicValueEnum<'ir>> {
        let zero = self.emit_opaque_zero(instruction.ty, instruction.width)?;
        self.emit_bitwise(LlvmOpcode::Xor, value, zero)
    }

    /// An integer zero with the size of `ty`.
    fn emit_opaque_zero(&mut self, ty: Type, width: u32) -> Result<BasicValueEnum<'ir>> {
        let zero = match self.opaque_zero {
            Some(zero) => zero,
            None => {
                let (builder, float) = (self.function.entry_builder(), self.context.f32_type());
                let fence = self.function.intrinsic("llvm.arithmetic.fence", &[float.into()]);
                let call = builder.build_call(fence, &[float.const_zero().into()], "")?;
                let fenced = call.try_as_basic_value().unwrap_basic();
                let bits = builder.build_bit_cast(fenced, self.context.i32_type(), "lory.zero")?;
                *self.opaque_zero.insert(bits.into_int_value())
            }
        };
        let integer = ty.as_integer();
        let scalar_type = self.llvm_type(integer, 1).into_int_type();
        let zero = self.builder().build_int_cast_sign_flag(zero, scalar_type, false, "")?.into();
        if width == 1 { Ok(zero) } else { self.emit_vector(&[zero], integer, width) }
    }

    /// Applies `opcode` to the bits of `value` and the integer `bits`.
    fn emit_bitwise(
        &self,
        opcode: LlvmOpcode,
        value: BasicValueEnum<'ir>,
        bits: BasicValueEnum<'ir>,
    ) -> Result<BasicValueEnum<'ir>> {
        let builder = self.builder();
        let integer = builder.build_bit_cast(value, bits.get_type(), "")?;
        let result = builder.build_binop(opcode, integer, bits, "")?;
        Ok(builder.build_bit_cast(result, value.get_type(), "")?)
    }

    /// Replaces the inactive lanes of `operands`, which are those of the instruction `id`.
    /// Returns whether its result will be zero in those lanes.
    pub(super) fn mask_operands(
        &mut self,
        body: &Body,
        (id, predicate): (InstructionId, BasicValueEnum<'ir>),
        operands: &mut [BasicValueEnum<'ir>],
        masked: &mut MaskedValues<'ir>,
    ) -> Result<bool> {
        let instruction = &body.instructions[id];
        let Instruction { opcode: Opcode::Compute(operation, _), predicate: Some(key), .. } =
            instruction
        else {
            unreachable!("only predicated operations have their operands masked")
        };
        let (ty, width) = (body.instructions[instruction.operands[0]].ty, instruction.width);
        let integer = self.llvm_type(ty.as_integer(), width);
        let zero = self.emit_opaque_zero(ty, width)?;
        let active = self.builder().build_cast(LlvmOpcode::SExt, predicate, integer, "")?;
        let active = self.builder().build_binop(LlvmOpcode::Xor, active, zero, "")?;

        let divides = matches!(operation, Operation::Binary(BinaryOp::FDiv | BinaryOp::FRem));
        let mut is_result_zero = true;
        for (position, &operand) in instruction.operands.iter().enumerate() {
            let is_divisor = divides && position == 1;
            if instruction.operands.len() > 1 && is_normal_constant(body, operand) {
                is_result_zero &= is_divisor || *operation == Operation::Binary(BinaryOp::FMul);
                continue;
            }
            operands[position] = match masked.entry((operand, *key)) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(entry) => {
                    *entry.insert(self.emit_bitwise(LlvmOpcode::And, operands[position], active)?)
                }
            };
            if is_divisor {
                let one = self.emit_splat_one(ty, width);
                let one = self.builder().build_bit_cast(one, integer, "")?;
                let active_one = self.emit_bitwise(LlvmOpcode::And, one, active)?;
                let inactive_one = self.emit_bitwise(LlvmOpcode::Xor, one, active_one)?;
                operands[1] = self.emit_bitwise(LlvmOpcode::Or, operands[1], inactive_one)?;
            }
        }
        Ok(is_result_zero)
    }

    /// The number 1 of type `ty` in each lane.
    pub(super) fn emit_splat_one(&self, ty: Type, width: u32) -> BasicValueEnum<'ir> {
        let one: BasicValueEnum = match self.llvm_type(ty, 1) {
            inkwell::types::BasicTypeEnum::FloatType(float) => float.const_float(1.0).into(),
            integer => integer.into_int_type().const_int(1, false).into(),
        };
        match width {
            1 => one,
            _ => inkwell::types::VectorType::const_vector(&vec![one; width as usize]).into(),
        }
    }
}

/// Whether `id` is a floating-point constant, or a broadcast one, that is finite and not zero.
fn is_normal_constant(body: &Body, id: InstructionId) -> bool {
    let constant = &body.instructions[crate::loop_ast::strip_broadcast(body, id)];
    match (&constant.opcode, constant.ty) {
        (Opcode::Constant(bits), Type::F32) => f32::from_bits(*bits as u32).is_normal(),
        (Opcode::Constant(bits), Type::F64) => f64::from_bits(*bits as u64).is_normal(),
        _ => false,
    }
}
