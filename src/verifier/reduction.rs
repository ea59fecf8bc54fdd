//! Recognizes updates that commute, independently of the analysis that the scheduler uses.

use crate::ir::{BinaryOp, Body, Instruction, InstructionId, Opcode, Operation, Type};

/// `element = element op x`, for an associative and commutative `op`.
pub struct CommutativeUpdate {
    pub accesses: [InstructionId; 2],
    /// Updates commute if these are equal.
    pub operator: (Operation, Type),
}

/// Walks back from the only store of `body` to the only load of its element. Nothing else may depend
/// on that load.
pub fn find_commutative_update(body: &Body) -> Option<CommutativeUpdate> {
    let &[(store, element)] = body.indexed_stores().collect::<Vec<_>>().as_slice() else {
        return None;
    };
    let is_tainted =
        body.compute_transitive_users(|load| load.is_load() && load.array_ref() == Some(element));
    let (mut current, mut operators, mut chain_length) = (store, Vec::new(), 1);
    while !body[current].is_load() {
        let instruction = &body[current];
        let mut tainted = instruction.inputs().enumerate().filter(|(_, input)| is_tainted[*input]);
        let (position, previous) = tainted.next().filter(|_| tainted.next().is_none())?;
        if current == store {
            (position == 0).then_some(())?;
        } else {
            operators.push(get_operator(instruction, position)?);
        }
        if body[previous].predicate.is_some() && body[previous].predicate != body[store].predicate {
            return None;
        }
        (current, chain_length) = (previous, chain_length + 1);
    }
    operators.dedup();
    let [operator] = <[Operation; 1]>::try_from(operators).ok()?;
    let is_private = is_tainted.iter().filter(|is_tainted| **is_tainted).count() == chain_length;
    (is_private && body[current].array_ref() == Some(element)).then_some(CommutativeUpdate {
        accesses: [current, store],
        operator: (operator, body[store].ty),
    })
}

/// The operator with which `instruction` combines its operand at `position` and the others.
fn get_operator(instruction: &Instruction, position: usize) -> Option<Operation> {
    use BinaryOp::{Add, And, FAdd, FMul, FSub, Mul, Or, Sub, Xor};
    let Opcode::Compute(operation, flags) = &instruction.opcode else { return None };
    let is_exact = matches!(instruction.ty, Type::Int { .. });
    if !(is_exact || flags.allow_reassociation() && flags.ignore_signed_zeros()) {
        return None;
    }
    match (operation, position) {
        (Operation::Binary(Add | Mul | And | Or | Xor | FAdd | FMul), 0 | 1) => {
            Some(operation.clone())
        }
        (Operation::Binary(Sub), 0) => Some(Operation::Binary(Add)),
        (Operation::Binary(FSub), 0) => Some(Operation::Binary(FAdd)),
        (Operation::Intrinsic(name), 2) if name == "llvm.fmuladd" => Some(Operation::Binary(FAdd)),
        (Operation::Intrinsic(name), 0 | 1) => ["llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"]
            .contains(&name.as_str())
            .then(|| operation.clone()),
        _ => None,
    }
}
