//! Joins the stores that the arms of a data-dependent branch make to one element.
//!
//! ```text
//! if (c) A[i] = x; else A[i] = y;      becomes      A[i] = c ? x : y
//! ```
//!
//! The join_stores store runs exactly where one of the two did. If that is always, it is a must-write.

use std::collections::BTreeSet;

use index_vec::IndexVec;
use isl_sys::Result;

use crate::analysis::aliasing;
use crate::ir::{
    BinaryOp, Body, Instruction, InstructionId, Opcode, Operation, Scop, Statement, Type,
};

/// The most conditions whose combinations are tried: each is one bit of a truth table's index.
const MAX_CONDITIONS: usize = 6;

pub fn join_arms(scop: &mut Scop) -> Result<()> {
    for stmt in scop.statements.indices() {
        while let Some((first, second)) = find_arms(&scop.statements[stmt])? {
            scop.statements[stmt] = join_stores(&scop.statements[stmt], first, second);
        }
    }
    Ok(())
}

/// Two predicated stores to one element, where the first can wait for the second.
fn find_arms(statement: &Statement) -> Result<Option<(InstructionId, InstructionId)>> {
    let is_arm = |inst: &InstructionId| statement.body[*inst].predicate.is_some();
    for first in statement.body.indexed_stores().map(|(inst, _)| inst).filter(is_arm) {
        for (later, access) in statement.body.indexed_accesses().filter(|(inst, _)| *inst > first) {
            if statement.body[later].is_store()
                && is_arm(&later)
                && statement.body[first].ty == statement.body[later].ty
                && statement.body[first].array_ref() == Some(access)
            {
                return Ok(Some((first, later)));
            }
            if !exclude_each_other(statement, first, later)
                && aliasing::may_alias(statement, first, later)?
            {
                break;
            }
        }
    }
    Ok(None)
}

fn exclude_each_other(statement: &Statement, a: InstructionId, b: InstructionId) -> bool {
    let predicates = statement.body[a].predicate.zip(statement.body[b].predicate);
    predicates
        .and_then(|pair| compute_truth_tables(statement, pair))
        .is_some_and(|(a, b)| a & b == 0)
}

fn join_stores(old: &Statement, first: InstructionId, second: InstructionId) -> Statement {
    let mut new = Body::default();
    let mut new_ids = IndexVec::<InstructionId, InstructionId>::new();
    for inst in old.body.ids() {
        if inst == first {
            // Nothing uses a store.
            new_ids.push(new_ids[old.body[inst].operands[0]]);
            continue;
        }
        if inst != second {
            new_ids.push(new.push(old.body[inst].with_inputs(|input| new_ids[input])));
            continue;
        }
        let [a, b] = [first, second].map(|store| &old.body[store]);
        let [when_a, when_b] = [a, b].map(|store| store.predicate.expect("an arm has a predicate"));
        let mut compute = |operation, operands: &[InstructionId], ty| {
            let operands = operands.iter().map(|operand| new_ids[*operand]).collect();
            new.push(Instruction::compute(operation, operands, ty))
        };
        let value = compute(Operation::Select, &[when_b, b.operands[0], a.operands[0]], b.ty);
        let is_unconditional =
            compute_truth_tables(old, (when_a, when_b)).is_some_and(|(a, b)| a | b == u64::MAX);
        let predicate = (!is_unconditional)
            .then(|| compute(Operation::Binary(BinaryOp::Or), &[when_a, when_b], Type::BOOL));
        let align = a.align.min(b.align);
        new_ids.push(new.push(Instruction {
            operands: vec![value],
            predicate,
            align,
            ..b.clone()
        }));
    }
    old.with_body(new)
}

/// The values of two predicates for each combination of the conditions that they are made of.
fn compute_truth_tables(
    statement: &Statement,
    (a, b): (InstructionId, InstructionId),
) -> Option<(u64, u64)> {
    let is_logic = |inst: &Instruction| {
        use BinaryOp::{And, Or, Xor};
        matches!(
            inst.opcode,
            Opcode::Constant(_) | Opcode::Compute(Operation::Binary(And | Or | Xor), _)
        )
    };
    let mut parts = BTreeSet::from([a, b]);
    for (id, inst) in statement.body.instructions.iter_enumerated().rev() {
        if parts.contains(&id) && is_logic(inst) {
            parts.extend(&inst.operands);
        }
    }
    let mut tables =
        IndexVec::<InstructionId, u64>::from_vec(vec![0; statement.body.instructions.len()]);
    let mut conditions = 0..MAX_CONDITIONS;
    for id in parts {
        let inst = &statement.body[id];
        let operand = |index: usize| tables[inst.operands[index]];
        tables[id] = match inst.opcode {
            Opcode::Constant(bit) => 0u64.wrapping_sub(u64::from(bit != 0)),
            Opcode::Compute(Operation::Binary(BinaryOp::And), _) => operand(0) & operand(1),
            Opcode::Compute(Operation::Binary(BinaryOp::Or), _) => operand(0) | operand(1),
            Opcode::Compute(Operation::Binary(BinaryOp::Xor), _) => operand(0) ^ operand(1),
            _ => {
                let bit = conditions.next()?;
                (0..64).map(|row: u64| (row >> bit & 1) << row).sum()
            }
        };
    }
    Some((tables[a], tables[b]))
}
