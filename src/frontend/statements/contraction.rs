//! Decides which multiplies and adds are fused, as the back end would for the original code.
//!
//! The back end's choice depends on the shape of the code, and LLVM folds `llvm.fmuladd` on
//! constants with either rounding. So the IR holds only `llvm.fma`, or a separate multiply and add.
//! Operations that allow reassociation have no fixed result, and are left as they are.

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::assembler::StatementAssembler;
use super::statement_builder::StatementBuilder;
use crate::diagnostics::{RejectReason, Result};
use crate::ir::{BinaryOp, FastMath, Instruction, InstructionId, Opcode, Operation, Type};
use crate::llvm::Value;

/// An operand of an addition that the back end fuses with it.
pub struct FusedProduct<'ir> {
    pub multiply: Value<'ir>,
    /// Which operand of the addition it is.
    pub position: usize,
    pub is_negated: bool,
}

impl<'ir> StatementAssembler<'_, '_, 'ir> {
    /// Adds `computed`, which computes `instruction`, with its rounding made explicit.
    pub(super) fn push_computation(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        instruction: Value<'ir>,
        mut computed: Instruction,
    ) -> Result<InstructionId> {
        let (Opcode::Compute(operation, flags), Type::F32 | Type::F64) =
            (computed.opcode.clone(), computed.ty)
        else {
            return Ok(builder.body.push(computed));
        };
        let target = self.region.function.target(self.region.options);
        let is_rounded = operation.may_raise_exception() || matches!(operation, Operation::Cast(_));
        if is_rounded && target.has_excess_precision(computed.ty) {
            return Err(RejectReason::ExcessPrecision);
        }
        if flags.allow_reassociation() {
            return Ok(builder.body.push(computed));
        }
        let (fuses, exact_flags) =
            (target.fuses_multiply_add(computed.ty), flags.without_contraction());
        let mut resolved = operation.clone();
        match operation {
            Operation::Intrinsic(name) if name == "llvm.fmuladd" && fuses => {
                resolved = Operation::Intrinsic("llvm.fma".to_owned());
            }
            Operation::Intrinsic(name) if name == "llvm.fmuladd" => {
                let opcode = Opcode::Compute(Operation::Binary(BinaryOp::FMul), exact_flags);
                let operands = computed.operands.drain(..2).collect();
                let product = builder.body.push(Instruction {
                    opcode,
                    operands,
                    source: None,
                    ..computed.clone()
                });
                computed.operands.insert(0, product);
                resolved = Operation::Binary(BinaryOp::FAdd);
            }
            // On a multiply the flag remains, to make the emitter keep it apart from any add.
            Operation::Binary(BinaryOp::FMul) if fuses => return Ok(builder.body.push(computed)),
            Operation::Binary(op @ (BinaryOp::FAdd | BinaryOp::FSub)) if fuses => {
                if let Some(product) = find_fused_product(instruction) {
                    let subtracts = |position: usize| op == BinaryOp::FSub && position == 1;
                    let mut left = self.build_value(builder, product.multiply.operand(0))?;
                    let right = self.build_value(builder, product.multiply.operand(1))?;
                    let mut addend = computed.operands[1 - product.position];
                    if product.is_negated != subtracts(product.position) {
                        left = builder.compute(Operation::FNeg, vec![left], computed.ty);
                    }
                    if subtracts(1 - product.position) {
                        addend = builder.compute(Operation::FNeg, vec![addend], computed.ty);
                    }
                    computed.operands = vec![left, right, addend];
                    resolved = Operation::Intrinsic("llvm.fma".to_owned());
                }
            }
            _ => {}
        }
        Ok(builder
            .body
            .push(Instruction { opcode: Opcode::Compute(resolved, exact_flags), ..computed }))
    }
}

/// The rules of LLVM's DAGCombiner: the add and the multiply allow contraction and share a block,
/// the product has no other use, and the first operand is tried first.
pub fn find_fused_product(add: Value<'_>) -> Option<FusedProduct<'_>> {
    let allows_contraction = |value: Value| FastMath(value.flags().fast_math).allow_contraction();
    let is_local = |value: Value| value.block() == add.block() && value.users().len() == 1;
    let candidates = (0..2).filter_map(|position| {
        let operand = add.operand(position);
        let is_negated = operand.is(LlvmOpcode::FNeg);
        let multiply = if is_negated { operand.operand(0) } else { operand };
        (multiply.is(LlvmOpcode::FMul)
            && allows_contraction(multiply)
            && is_local(operand)
            && is_local(multiply))
        .then_some(FusedProduct { multiply, position, is_negated })
    });
    let candidates =
        candidates.filter(|_| allows_contraction(add) && add.operand(0) != add.operand(1));
    // `-(a * b) + c * d` becomes `c * d - a * b` first.
    candidates.min_by_key(|product| product.is_negated)
}
