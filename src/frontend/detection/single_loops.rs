//! A prefilter for loops without inner loops. LLVM's vectorizer handles most of them, so only long
//! bodies with something that stops it are modeled.

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::{FunctionInfo, InstructionKind, classify_instruction};
use crate::frontend::operations::elementwise_intrinsic;
use crate::ir::FastMath;
use crate::llvm::{BlockId, TypeClass, Value, instructions, phis};

/// The minimum number of arithmetic operations in the body of a single loop.
pub const MIN_SINGLE_LOOP_OPERATIONS: usize = 24;

impl<'ir> FunctionInfo<'ir> {
    /// Whether the innermost loop at `header` has enough arithmetic, and an in-order floating-point
    /// recurrence, a math call or an inlined call.
    pub(super) fn is_promising_single_loop(&self, header: BlockId) -> bool {
        let list_instructions =
            || self.cfg.loop_blocks(header).flat_map(|id| instructions(self.cfg[id].ir));
        let is_ordered_recurrence = |phi: Value| {
            let is_exact = |value: Value| !FastMath(value.flags().fast_math).allow_reassociation();
            matches!(phi.type_class(), TypeClass::F32 | TypeClass::F64)
                && phi.users().into_iter().any(is_exact)
        };
        list_instructions().map(count_operations).sum::<usize>() >= MIN_SINGLE_LOOP_OPERATIONS
            && (self.has_inlined_call(header)
                || phis(self.cfg[header].ir).any(is_ordered_recurrence)
                || list_instructions().any(|call| self.is_scalar_call(call)))
            && self.cfg.loop_blocks(header).all(|id| self.reject_reason(id).is_none())
    }

    /// Whether `call` can be modeled, but keeps LLVM from vectorizing its loop.
    fn is_scalar_call(&self, call: Value<'ir>) -> bool {
        call.is(LlvmOpcode::Call)
            && classify_instruction(&self.function, call).is_ok_and(|kind| {
                let is_intrinsic = call.callee().is_some_and(|name| name.starts_with("llvm."));
                kind.errno().is_some() || kind == InstructionKind::Pure && !is_intrinsic
            })
    }
}

fn count_operations(instruction: Value) -> usize {
    use LlvmOpcode::{And, Call, FAdd, FDiv, FMul, FSub, Mul, Or, Select, Xor};
    match instruction.opcode() {
        Some(FDiv) => 4,
        Some(FAdd | FSub | FMul | Mul | And | Or | Xor | Select) => 1,
        Some(Call) => match elementwise_intrinsic(instruction).as_deref() {
            Some("llvm.fmuladd" | "llvm.fma") => 2,
            name => usize::from(name.is_some()),
        },
        _ => 0,
    }
}
