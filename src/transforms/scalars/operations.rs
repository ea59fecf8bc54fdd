//! Which operations are safe and cheap to repeat.

use crate::ir::{BinaryOp, Instruction, Opcode, Operation, Type};

/// A division by a constant other than 0 and -1 cannot trap.
pub fn is_safe_division(operation: &Operation, divisor: Option<&Instruction>) -> bool {
    let Some(&Instruction { opcode: Opcode::Constant(value), ty: Type::Int { bits }, .. }) =
        divisor
    else {
        return false;
    };
    matches!(operation, Operation::Binary(_)) && value != 0 && value.trailing_ones() < bits
}

/// What repeating an operation adds to a loop: 1, or too much.
pub fn estimate_cost(operation: &Operation) -> u32 {
    use BinaryOp::{FDiv, FRem, SDiv, SRem, UDiv, URem};
    const CHEAP: [&str; 12] = [
        "fmuladd", "fma", "fabs", "copysign", "minnum", "maxnum", "smin", "smax", "umin", "umax",
        "abs", "fshl",
    ];
    let is_expensive = match operation {
        Operation::Binary(op) => matches!(op, FDiv | FRem | SDiv | SRem | UDiv | URem),
        Operation::Intrinsic(name) => !CHEAP.contains(&name.trim_start_matches("llvm.")),
        Operation::SqrtWithErrno | Operation::CallWithErrno(_) | Operation::Opaque(_) => true,
        _ => false,
    };
    if is_expensive { u32::MAX } else { 1 }
}
