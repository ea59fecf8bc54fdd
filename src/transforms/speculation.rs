//! Removes the predicate of a load whose elements the nest is sure to access anyway.
//!
//! In `r[i][j] = r[i][j] || (r[i][k] && r[k][j])`, every element of `r` is read as `r[i][j]`, so the
//! other two loads cannot fault. Without their predicates they need no mask and no branch.

use std::cell::LazyCell;

use index_vec::IndexVec;
use isl_sys::{Result, Set};

use crate::ir::{
    ArrayId, ArrayRef, Instruction, InstructionId, MemoryKind, Scop, Statement, StmtId, sets,
};

/// Also records the loops that such a predicate keeps scalar in the source, because loads of
/// elements below 4 bytes have no masked form.
pub fn speculate_loads(scop: &mut Scop) -> Result<()> {
    let find_candidates = |statement: &Statement| {
        let skips_loop = find_loop_skipping_loads(statement);
        statement.body.instructions.iter().map(|load| !skips_loop(load)).collect()
    };
    for (stmt, id) in remove_load_predicates(scop, find_candidates, |_| true)? {
        let statement = &scop.statements[stmt];
        let innermost = statement.loops.last().filter(|_| statement.body[id].ty.bytes() < 4);
        scop.non_vectorizable_loops.extend(innermost.map(|(source_loop, _)| *source_loop));
    }
    Ok(())
}

/// Speculates the loads that are only stored to scalars, if the source always loads their elements.
/// LLVM moves such a load to the end of the previous iteration; without its predicate, forwarding
/// can move it back.
pub fn speculate_reloads(scop: &mut Scop) -> Result<()> {
    let is_scalar: IndexVec<ArrayId, bool> =
        scop.arrays.iter().map(|array| array.kind != MemoryKind::Array).collect();
    let find_candidates = |Statement { body, .. }: &Statement| {
        let stores_scalar =
            |user: &InstructionId| body[*user].array().is_some_and(|array| is_scalar[array]);
        body.users().iter().map(|users| users.iter().all(stores_scalar)).collect()
    };
    remove_load_predicates(scop, find_candidates, Instruction::is_load).map(drop)
}

/// Removes the predicate of each load that `find_candidates` marks, if unconditional accesses that
/// pass `is_evidence` cover its elements. Returns those loads.
fn remove_load_predicates(
    scop: &mut Scop,
    find_candidates: impl Fn(&Statement) -> IndexVec<InstructionId, bool>,
    is_evidence: impl Fn(&Instruction) -> bool,
) -> Result<Vec<(StmtId, InstructionId)>> {
    let mut speculated = Vec::new();
    if !scop.may_speculate_loads {
        return Ok(speculated);
    }
    let valid_params = &scop.valid_params();
    for (stmt, statement) in scop.statements.iter_enumerated() {
        let is_candidate = LazyCell::new(|| find_candidates(statement));
        for (id, array_ref) in statement.body.indexed_accesses() {
            let load = &statement.body[id];
            let covers_load = |other: &Instruction| {
                is_evidence(other)
                    && other.ty.bytes() >= load.ty.bytes()
                    && other.align >= load.align
            };
            if load.is_load()
                && load.predicate.is_some()
                && is_candidate[id]
                && is_always_accessed(
                    &scop.statements.raw,
                    (statement, array_ref),
                    valid_params,
                    covers_load,
                )?
            {
                speculated.push((stmt, id));
            }
        }
    }
    for &(stmt, id) in &speculated {
        scop.statements[stmt].body[id].predicate = None;
    }
    Ok(speculated)
}

/// Returns a test for loads whose predicate is invariant in the innermost loop. The source skips
/// that loop, which on sparse data no plan can make up for.
fn find_loop_skipping_loads(statement: &Statement) -> impl Fn(&Instruction) -> bool {
    let innermost = statement.rank().checked_sub(1);
    let moves = move |instruction: &Instruction| {
        let functions = instruction.functions();
        innermost
            .is_some_and(|loop_| functions.iter().any(|function| function.has_dimension(loop_)))
    };
    let stored: std::collections::HashSet<&ArrayRef> = statement.body.stores().collect();
    let varies = statement.body.compute_transitive_users(|instruction| {
        moves(instruction) || instruction.array_ref().is_some_and(|own| stored.contains(own))
    });
    move |load| moves(load) && load.predicate.is_some_and(|predicate| !varies[predicate])
}

/// Whether each element that `array_ref` names in `statement` is also the target of an
/// unconditional access of `statements` that passes `filter`.
pub(super) fn is_always_accessed(
    statements: &[Statement],
    (statement, array_ref): (&Statement, &ArrayRef),
    valid_params: &Set,
    filter: impl Fn(&Instruction) -> bool,
) -> Result<bool> {
    let mut images = Vec::new();
    for other in statements {
        for (access, other_ref) in other.body.accesses() {
            if other_ref.array == array_ref.array && access.is_unconditional() && filter(access) {
                images.push(sets::image(&other.domain, &other_ref.subscripts)?);
            }
        }
    }
    let Some(accessed) = sets::union(images) else { return Ok(false) };
    let elements = sets::image(&statement.domain, &array_ref.subscripts)?;
    elements.intersect_params(valid_params).is_subset(&accessed.coalesce())
}
