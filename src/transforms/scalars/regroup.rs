//! Changes where statements begin and end, but not what runs.

use std::collections::BTreeMap;

use index_vec::IndexVec;
use isl_sys::Result;

use super::operations::estimate_cost;
use super::{is_scalar, local};
use crate::analysis::aliasing;
use crate::ir::{Body, Instruction, InstructionId, Opcode, Operation, Scop, Statement, StmtId};

/// The work on one statement is quadratic in its stores.
const MAX_FUSED_STORES: usize = 16;
/// How many orders of its stores are tried before a statement keeps several.
const MAX_ORDERS: usize = 4;

/// Joins neighbors that have the same instances and both use scalars, so that the values which
/// they exchange need no analysis.
pub fn fuse_adjacent_statements(scop: &mut Scop) -> Result<()> {
    let mut first: Option<StmtId> = None;
    for stmt in scop.statements.indices() {
        let next = &scop.statements[stmt];
        let uses_scalars =
            next.body.accesses().any(|(_, array_ref)| is_scalar(scop, array_ref.array));
        let can_extend = |first: &StmtId| {
            let first = &scop.statements[*first];
            first.loops == next.loops && first.body.stores().count() < MAX_FUSED_STORES
        };
        match first.filter(|first| uses_scalars && can_extend(first)) {
            Some(first) if scop.statements[first].domain.is_equal(&next.domain)? => {
                let body = std::mem::take(&mut scop.statements[stmt].body);
                scop.statements[first].body.append_slice(&body, body.ids());
            }
            _ => first = uses_scalars.then_some(stmt),
        }
    }
    scop.remove_empty_statements();
    Ok(())
}

/// Gives each store a statement of its own, which computes or reloads all that it needs.
pub fn separate_stores(scop: &mut Scop) -> Result<()> {
    let mut replacements = BTreeMap::new();
    for stmt in scop.statements.indices() {
        let mut rest = scop.statements[stmt].clone();
        let mut parts = Vec::new();
        while let Some((head, tail)) = cut_first(scop, &rest)? {
            parts.push(head);
            rest = tail;
        }
        if !parts.is_empty() {
            parts.push(rest);
            replacements.insert(stmt, parts);
        }
    }
    scop.replace_statements(replacements);
    Ok(())
}

/// A head with few stores that can run by itself, and the rest.
fn cut_first(scop: &Scop, statement: &Statement) -> Result<Option<(Statement, Statement)>> {
    let stores = statement.body.indexed_stores().count();
    let mut reordered = Some(statement.clone());
    for _ in (0..stores.min(MAX_ORDERS)).filter(|_| stores > 1) {
        let Some(current) = reordered else { break };
        if let Some(parts) = cut_after(scop, &current, 1)? {
            return Ok(Some(parts));
        }
        reordered = with_first_store_last(&current)?;
    }
    (2..stores).find_map(|length| cut_after(scop, statement, length).transpose()).transpose()
}

fn cut_after(
    scop: &Scop,
    statement: &Statement,
    length: usize,
) -> Result<Option<(Statement, Statement)>> {
    let head: Vec<_> =
        statement.body.indexed_stores().take(length).map(|(store, _)| store).collect();
    Ok(build_tail(scop, statement, &head)?
        .map(|tail| (statement.with_body(statement.body.slice(|id, _| head.contains(&id))), tail)))
}

/// `None` if a later access may touch that store's element.
fn with_first_store_last(statement: &Statement) -> Result<Option<Statement>> {
    let Some((first, _)) = statement.body.indexed_stores().next() else { return Ok(None) };
    for (later, _) in statement.body.indexed_accesses().filter(|(inst, _)| *inst > first) {
        if aliasing::may_alias(statement, first, later)? {
            return Ok(None);
        }
    }
    let (body, mut reordered) = (&statement.body, Body::default());
    let copies = reordered.append_slice(body, body.ids().filter(|&inst| inst != first));
    reordered.push(body[first].with_inputs(|input| copies[input].expect("all else was copied")));
    Ok(Some(statement.with_body(reordered)))
}

/// What remains to do after the stores `head`, unless they destroy a value that it needs.
fn build_tail(
    scop: &Scop,
    statement: &Statement,
    head: &[InstructionId],
) -> Result<Option<Statement>> {
    let end = head[head.len() - 1] + 1;
    let is_in_head = statement.body.compute_backward_slice(head.iter().copied());
    let remaining: Vec<_> = statement.body.effects().filter(|&inst| !is_in_head[inst]).collect();
    let mut needed =
        IndexVec::<InstructionId, _>::from_vec(vec![false; statement.body.instructions.len()]);
    remaining.iter().for_each(|&inst| needed[inst] = true);
    let mut tail = statement.clone();
    for id in statement.body.ids().rev() {
        if !needed[id] {
            continue;
        }
        let (is_repeatable, prefers_reload) = match statement.body[id].opcode {
            Opcode::Load(_) if id < end => (!local::is_overwritten(statement, id, end)?, false),
            Opcode::Compute(ref operation, _) if is_in_head[id] => {
                // Apart, the statements might each be left to divide or call for themselves.
                (*operation != Operation::Freeze && estimate_cost(operation) < u32::MAX, true)
            }
            _ => (true, false),
        };
        if prefers_reload || !is_repeatable {
            match find_preserving_store(scop, statement, head, id)? {
                Some(store) => reload(&mut tail, id, store),
                None if is_repeatable => {}
                None => return Ok(None),
            }
        }
        tail.body[id].inputs().for_each(|input| needed[input] = true);
    }
    tail.body = tail.body.slice(|id, _| remaining.contains(&id));
    Ok(Some(tail))
}

/// The store among `head` that leaves `value` in its element: to an array if possible.
fn find_preserving_store(
    scop: &Scop,
    statement: &Statement,
    head: &[InstructionId],
    value: InstructionId,
) -> Result<Option<InstructionId>> {
    let mut stores: Vec<_> = head
        .iter()
        .copied()
        .filter(|&store| local::transferred_value(statement, store) == Some(value))
        .collect();
    stores.sort_by_key(|&store| statement.body[store].array().map(|array| is_scalar(scop, array)));
    for store in stores {
        if !local::is_overwritten(statement, store, head[head.len() - 1] + 1)? {
            return Ok(Some(store));
        }
    }
    Ok(None)
}

/// Turns an instruction into a load of the element that `store` writes.
fn reload(statement: &mut Statement, inst: InstructionId, store: InstructionId) {
    let store = &statement.body[store];
    if let Opcode::Store(array_ref) = &store.opcode {
        let load = Instruction::access(array_ref.clone(), None, statement.body[inst].ty);
        statement.body[inst] = Instruction { align: store.align, ..load };
    }
}
