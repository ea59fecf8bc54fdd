//! Keeps each multiply-add fused or unfused as it is before inlining.
//!
//! The back end fuses a multiply with an add in the same block. Inlining would bring more such pairs
//! together, and would let LLVM fold `llvm.fmuladd` on constant arguments with either rounding.

use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::values::{FloatValue, InstructionOpcode as LlvmOpcode};

use crate::diagnostics::Result;
use crate::frontend::find_fused_product;
use crate::ir::{FastMath, Type};
use crate::llvm::{self, Function, TypeClass, Value, value_of};
use crate::options::Options;

fn get_fast_math(instruction: Value) -> FastMath {
    FastMath(instruction.flags().fast_math)
}

fn is_addition(instruction: Value) -> bool {
    instruction.is(LlvmOpcode::FAdd) || instruction.is(LlvmOpcode::FSub)
}

fn is_multiply_add(instruction: Value) -> bool {
    instruction.callee().is_some_and(|name| name.starts_with("llvm.fmuladd."))
}

/// Whether the back end chooses the rounding of `instruction`. With reassociation, any is valid.
fn has_implicit_rounding(instruction: Value) -> bool {
    (is_multiply_add(instruction)
        || is_addition(instruction) && get_fast_math(instruction).allow_contraction())
        && !get_fast_math(instruction).allow_reassociation()
}

/// Whether [`make_rounding_explicit`] supports the type of `instruction`, or can ignore it.
pub fn can_make_explicit(instruction: Value) -> bool {
    instruction.type_class() != TypeClass::Other || !has_implicit_rounding(instruction)
}

/// Turns the multiply-adds of `block` that the back end would fuse into `llvm.fma`, and the others
/// into adds without the `contract` flag.
pub fn make_rounding_explicit<'ir>(function: &Function<'ir>, block: BasicBlock<'ir>) -> Result<()> {
    let (target, builder) =
        (function.target(&Options::default()), function.context().create_builder());
    // All pairs are found first, since a rewrite changes the use counts that decide them.
    let operations: Vec<_> = llvm::instructions(block)
        .filter(|operation| has_implicit_rounding(*operation))
        .map(|operation| (operation, is_addition(operation).then(|| find_fused_product(operation))))
        .collect();
    for (operation, product) in operations {
        let ty = if operation.type_class() == TypeClass::F32 { Type::F32 } else { Type::F64 };
        let instruction = operation.instruction().expect("a block holds instructions");
        let get_operand = |user: Value<'ir>, index| user.operand(index).basic().into_float_value();
        builder.position_before(&instruction);
        let replacement = match (product, target.fuses_multiply_add(ty)) {
            (None, true) => continue,
            (None, false) => {
                let [left, right, addend] = [0, 1, 2].map(|index| get_operand(operation, index));
                builder.build_float_add(builder.build_float_mul(left, right, "")?, addend, "")?
            }
            (Some(Some(product)), true) => {
                let negate_if = |is_negated: bool, value| {
                    if is_negated { builder.build_float_neg(value, "") } else { Ok(value) }
                };
                let subtracts = |position| operation.is(LlvmOpcode::FSub) && position == 1;
                let is_negated = product.is_negated != subtracts(product.position);
                let left = negate_if(is_negated, get_operand(product.multiply, 0))?;
                let addend = get_operand(operation, 1 - product.position);
                let addend = negate_if(subtracts(1 - product.position), addend)?;
                let operands = [left, get_operand(product.multiply, 1), addend];
                build_intrinsic(function, &builder, "llvm.fma", &operands)?
            }
            (Some(_), _) => {
                llvm::forbid_contraction(operation);
                continue;
            }
        };
        operation.basic().into_float_value().replace_all_uses_with(replacement);
        instruction.erase_from_basic_block();
    }
    Ok(())
}

/// Puts a fence between each `contract` product and its only use, if that is an add without the
/// flag. Under Clang's `-ffp-contract=fast`, the back end would fuse them regardless.
pub fn separate_unfused_products(function: &Function) -> Result<()> {
    let builder = function.context().create_builder();
    let instructions = function.value().get_basic_block_iter().flat_map(llvm::instructions);
    let is_unfused = |add: &Value| is_addition(*add) && !get_fast_math(*add).allow_contraction();
    for add in instructions.filter(is_unfused).collect::<Vec<_>>() {
        for index in 0..2 {
            let operand = add.operand(index);
            let product = if operand.is(LlvmOpcode::FNeg) { operand.operand(0) } else { operand };
            if product.is(LlvmOpcode::FMul)
                && get_fast_math(product).allow_contraction()
                && product.type_class() != TypeClass::Other
                && product.users().len() == 1
            {
                let instruction = add.instruction().expect("a block holds instructions");
                builder.position_before(&instruction);
                let operands = [operand.basic().into_float_value()];
                let fenced =
                    build_intrinsic(function, &builder, "llvm.arithmetic.fence", &operands)?;
                instruction.set_operand(index as u32, value_of(fenced).basic());
            }
        }
    }
    function.invalidate_analyses();
    Ok(())
}

fn build_intrinsic<'ir>(
    function: &Function<'ir>,
    builder: &Builder<'ir>,
    name: &str,
    operands: &[FloatValue<'ir>],
) -> Result<FloatValue<'ir>> {
    let intrinsic = function.intrinsic(name, &[operands[0].get_type().into()]);
    let arguments: Vec<_> = operands.iter().map(|operand| (*operand).into()).collect();
    let call = builder.build_call(intrinsic, &arguments, "")?;
    Ok(call.try_as_basic_value().unwrap_basic().into_float_value())
}
