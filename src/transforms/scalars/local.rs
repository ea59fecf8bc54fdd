//! Facts about one instance of one statement.

use isl_sys::Result;

use crate::analysis::aliasing::may_alias;
use crate::ir::{ArrayId, Instruction, InstructionId, Opcode, Statement};

/// Whether a store after `access` and before `end` may write its element.
pub fn is_overwritten(
    statement: &Statement,
    access: InstructionId,
    end: InstructionId,
) -> Result<bool> {
    for (store, _) in
        statement.body.indexed_stores().filter(|(store, _)| access < *store && *store < end)
    {
        if may_alias(statement, access, store)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The value that an access that always runs shows its element to hold.
pub fn transferred_value(statement: &Statement, access: InstructionId) -> Option<InstructionId> {
    let instruction = &statement.body[access];
    (instruction.array_ref().is_some() && instruction.predicate.is_none())
        .then(|| instruction.stored_value().unwrap_or(access))
}

/// Whether the variable made of the scalars that `is_part` accepts holds the operand of `store`
/// when that runs.
pub fn variable_holds_operand(
    statement: &Statement,
    store: InstructionId,
    is_part: impl Fn(ArrayId) -> bool,
) -> bool {
    let operand = statement.body[store].operands[0];
    for (inst, access) in statement.body.indexed_accesses().rev() {
        if inst < store && is_part(access.array) {
            if transferred_value(statement, inst) == Some(operand) {
                return true;
            } else if statement.body[inst].is_store() {
                return false;
            }
        }
    }
    false
}

/// Whether a store writes `value`, which is a constant or is invariant in the nest.
pub fn stores_fixed_value(
    statement: &Statement,
    store: InstructionId,
    value: &Instruction,
) -> bool {
    let stored = &statement.body[statement.body[store].operands[0]];
    stored.ty == value.ty
        && match (&stored.opcode, &value.opcode) {
            (Opcode::Constant(a), Opcode::Constant(b)) => a == b,
            (Opcode::Invariant(a), Opcode::Invariant(b)) => a == b,
            _ => false,
        }
}
