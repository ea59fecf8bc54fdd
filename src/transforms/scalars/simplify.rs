//! Removes what has no effect: statements that never run, stores that change nothing or that
//! nothing sees, repeated instructions and dead ones.

use std::collections::HashMap;

use index_vec::IndexVec;
use isl_sys::Result;

use super::{is_scalar, local};
use crate::analysis::{ProgramOrder, ProgramPoint, aliasing};
use crate::ir::{ArrayId, Body, Instruction, InstructionId, Opcode, Scop, Statement, StmtId};
use crate::transforms::canonicalization::remove_empty_domains;

/// What simplification removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SimplifyCounts {
    pub empty_domains: usize,
    pub overwrites: usize,
    pub redundant_writes: usize,
    pub dead_accesses: usize,
    pub dead_instructions: usize,
    pub statements: usize,
}

/// The pass `polly-simplify`.
pub fn simplify(scop: &mut Scop) -> Result<SimplifyCounts> {
    let empty_domains = remove_empty_domains(scop)?;
    Ok(SimplifyCounts { empty_domains, ..simplify_all_statements(scop)? })
}

pub fn simplify_all_statements(scop: &mut Scop) -> Result<SimplifyCounts> {
    simplify_statements(scop, &scop.statements.indices().collect::<Vec<_>>())
}

/// Simplifies the bodies of `changed`, and then removes what is dead from the whole model.
pub fn simplify_statements(scop: &mut Scop, changed: &[StmtId]) -> Result<SimplifyCounts> {
    let mut counts = SimplifyCounts::default();
    for &stmt in changed {
        let shared = share_values(scop, &scop.statements[stmt], &mut counts)?;
        scop.statements[stmt] = without_overwritten_stores(shared, &mut counts)?;
    }
    remove_dead(scop, &mut counts);
    Ok(counts)
}

/// The statement with each value obtained once, and no store of what its element holds already.
fn share_values(scop: &Scop, old: &Statement, counts: &mut SimplifyCounts) -> Result<Statement> {
    let mut new = old.with_body(Body::default());
    let mut new_ids = IndexVec::<InstructionId, InstructionId>::new();
    let mut seen = HashMap::<Instruction, InstructionId>::new();
    for inst in &old.body.instructions {
        let copy = new.body.push(inst.with_inputs(|input| new_ids[input]));
        let equal = match &inst.opcode {
            Opcode::Constant(_) | Opcode::Invariant(_) | Opcode::Compute(..) => {
                let key = Instruction { source: None, ..new.body[copy].clone() };
                Some(*seen.entry(key).or_insert(copy))
            }
            Opcode::Load(_) => find_available_value(scop, &new, copy)?,
            Opcode::Store(_) => is_redundant(&new, copy)?.then(|| new.body[copy].operands[0]),
            _ => None,
        };
        let new_id = equal.unwrap_or(copy);
        if new_id != copy {
            counts.redundant_writes += usize::from(inst.is_store());
            new.body.instructions.pop();
        }
        new_ids.push(new_id);
    }
    Ok(new)
}

/// The value of an earlier load of the same element, or of an earlier store to the same scalar.
fn find_available_value(
    scop: &Scop,
    statement: &Statement,
    load: InstructionId,
) -> Result<Option<InstructionId>> {
    for (earlier, access) in statement.body.indexed_accesses().rev().skip(1) {
        if statement.body[load].array_ref() == Some(access) {
            let is_usable = (statement.body[earlier].is_load() || is_scalar(scop, access.array))
                && statement.body[earlier].ty == statement.body[load].ty
                && !local::is_overwritten(statement, earlier, load)?;
            return Ok(local::transferred_value(statement, earlier).filter(|_| is_usable));
        }
    }
    Ok(None)
}

fn is_redundant(statement: &Statement, store: InstructionId) -> Result<bool> {
    let value = statement.body[store].operands[0];
    for (earlier, _) in statement.body.indexed_accesses().rev().skip(1) {
        if local::transferred_value(statement, earlier) == Some(value)
            && aliasing::must_alias(statement, earlier, store)?
        {
            return Ok(!local::is_overwritten(statement, earlier, store)?);
        }
    }
    Ok(false)
}

fn without_overwritten_stores(
    statement: Statement,
    counts: &mut SimplifyCounts,
) -> Result<Statement> {
    let mut overwritten = Vec::new();
    for (store, _) in statement.body.indexed_stores() {
        if is_dead_store(&statement, store)? {
            overwritten.push(store);
        }
    }
    counts.overwrites += overwritten.len();
    if overwritten.is_empty() {
        return Ok(statement);
    }
    Ok(Statement { body: statement.body.slice(|id, _| !overwritten.contains(&id)), ..statement })
}

/// Whether a later store writes the element before anything reads it.
fn is_dead_store(statement: &Statement, store: InstructionId) -> Result<bool> {
    let later = || statement.body.indexed_accesses().filter(|(inst, _)| *inst > store);
    for (killer, array_ref) in later().filter(|(inst, _)| statement.body[*inst].is_must_write()) {
        if statement.body[store].array_ref() == Some(array_ref) {
            for (load, _) in
                later().filter(|(inst, _)| *inst < killer && statement.body[*inst].is_load())
            {
                if aliasing::may_alias(statement, store, load)? {
                    return Ok(false);
                }
            }
            return Ok(true);
        }
    }
    Ok(false)
}

/// Removes the instructions and statements that affect neither a live-out array nor `errno`.
fn remove_dead(scop: &mut Scop, counts: &mut SimplifyCounts) {
    for (stmt, is_live) in find_live_instructions(scop).into_iter_enumerated() {
        let body = &scop.statements[stmt].body;
        for dead in body.ids().filter(|&id| !is_live[id]) {
            counts.dead_accesses += usize::from(body[dead].array_ref().is_some());
            counts.dead_instructions += usize::from(scop.is_source_instruction(&body[dead]));
        }
        if is_live.contains(&false) {
            scop.statements[stmt].body = body.slice(|id, _| is_live[id]);
        }
    }
    counts.statements += scop.remove_empty_statements();
}

/// Marks the backward slice, across statements, of the effects that are visible after the nest.
fn find_live_instructions(scop: &Scop) -> IndexVec<StmtId, IndexVec<InstructionId, bool>> {
    let program_order = ProgramOrder::new(scop);
    let mut is_read: IndexVec<ArrayId, _> =
        scop.arrays.iter().map(|array| array.is_live_out).collect();
    let mut is_live = IndexVec::<StmtId, IndexVec<InstructionId, bool>>::new();
    let mut worklist = Vec::new();
    for (stmt, Statement { body, .. }) in scop.statements.iter_enumerated() {
        is_live.push(body.ids().map(|_| false).collect());
        let is_root = |&id: &InstructionId| body[id].array().is_none_or(|array| is_read[array]);
        worklist.extend(body.effects().filter(is_root).map(|inst| ProgramPoint { stmt, inst }));
    }
    while let Some(point) = worklist.pop() {
        if std::mem::replace(&mut is_live[point.stmt][point.inst], true) {
            continue;
        }
        let instruction = program_order.instruction(point);
        worklist.extend(instruction.inputs().map(|inst| ProgramPoint { inst, ..point }));
        if let Some(array) = instruction.array()
            && !std::mem::replace(&mut is_read[array], true)
        {
            worklist.extend(program_order.writes(array));
        }
    }
    is_live
}
