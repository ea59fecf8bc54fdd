//! Updates of an element that may run in any order.

use crate::ir::{BinaryOp, Body, FastMath, InstructionId, Opcode, Operation, Type};

/// `element = element op x op y ...`, where `op` is associative and commutative and nothing else sees
/// the old value or a partial result. Two such updates with one operation commute.
#[derive(Clone, Debug)]
pub struct Reduction {
    pub load: InstructionId,
    pub store: InstructionId,
    pub operation: (Operation, Type),
}

impl Reduction {
    pub fn find(body: &Body) -> Option<Self> {
        let mut effects =
            body.instructions.iter_enumerated().filter(|(_, instruction)| instruction.is_store());
        let (store, stored) = effects.next().filter(|_| effects.next().is_none())?;
        let mut loads = (body.instructions.iter_enumerated()).filter(|(id, instruction)| {
            *id != store && instruction.array_ref() == stored.array_ref()
        });
        let (load, _) = loads.next().filter(|_| loads.next().is_none())?;
        if body[load].predicate.is_some() && body[load].predicate != stored.predicate {
            return None;
        }
        let (users, mut partial_result, mut operation) = (body.users(), load, None);
        loop {
            let &[user] = users[partial_result].as_slice() else { return None };
            let instruction = &body.instructions[user];
            let position =
                instruction.operands.iter().position(|operand| *operand == partial_result)?;
            if user == store {
                return Some(Self { load, store, operation: (operation?, stored.ty) });
            }
            let Opcode::Compute(step, flags) = &instruction.opcode else { return None };
            let step = find_combining_operation(step, *flags, position)?;
            let is_executed =
                instruction.predicate.is_none() || instruction.predicate == stored.predicate;
            if !is_executed || *operation.get_or_insert(step.clone()) != step {
                return None;
            }
            partial_result = user;
        }
    }

    pub fn includes(&self, access: InstructionId) -> bool {
        access == self.load || access == self.store
    }
}

/// How `operation` folds the rest into its operand at `position`, if in a reorderable way.
fn find_combining_operation(
    operation: &Operation,
    flags: FastMath,
    position: usize,
) -> Option<Operation> {
    use BinaryOp::{Add, And, FAdd, FMul, FSub, Mul, Or, Sub, Xor};
    let relaxed = flags.allow_reassociation() && flags.ignore_signed_zeros();
    match operation {
        Operation::Binary(Add | Mul | And | Or | Xor) => Some(operation.clone()),
        Operation::Binary(Sub) if position == 0 => Some(Operation::Binary(Add)),
        Operation::Binary(FAdd | FMul) if relaxed => Some(operation.clone()),
        Operation::Binary(FSub) if relaxed && position == 0 => Some(Operation::Binary(FAdd)),
        Operation::Intrinsic(name) => match name.as_str() {
            "llvm.smin" | "llvm.smax" | "llvm.umin" | "llvm.umax" => Some(operation.clone()),
            "llvm.fmuladd" if relaxed && position == 2 => Some(Operation::Binary(FAdd)),
            _ => None,
        },
        _ => None,
    }
}
