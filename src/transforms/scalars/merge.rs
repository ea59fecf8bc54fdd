//! Joins the copies of one statement that LLVM's guards and unswitching leave behind.
//!
//! ```text
//! if n <= 0 { for i { C[i] = 0 } }   else { for i { C[i] = 0;  for k < n { ... } } }
//! ```
//!
//! The instances of one copy move to the position of the other, if that reverses no two accesses to
//! an element of which one is a store.

use isl_sys::{Map, Result, Set};

use crate::analysis::{ProgramOrder, ProgramPoint, aliasing};
use crate::ir::{Body, Instruction, InstructionId, Opcode, Scop, Statement, StmtId};

/// How many earlier statements of the same shape a statement is compared with.
const MAX_CANDIDATES: usize = 4;

pub fn merge_copies(scop: &mut Scop) -> Result<()> {
    let mut earlier: Vec<StmtId> = Vec::new();
    for stmt in scop.statements.indices() {
        let is_alike =
            |other: &StmtId| has_same_shape(&scop.statements[*other], &scop.statements[stmt]);
        let candidates: Vec<_> =
            earlier.iter().rev().copied().filter(is_alike).take(MAX_CANDIDATES).collect();
        earlier.push(stmt);
        for candidate in candidates {
            if let Some(removed) = try_merge(scop, candidate, stmt)? {
                earlier.retain(|&other| other != removed);
                if removed == stmt {
                    break;
                }
            }
        }
    }
    scop.remove_empty_statements();
    Ok(())
}

/// Whether only the subscripts, indices and domains differ.
fn has_same_shape(a: &Statement, b: &Statement) -> bool {
    let is_alike = |(x, y): (&Instruction, &Instruction)| {
        (&x.operands, x.ty, x.predicate, x.array()) == (&y.operands, y.ty, y.predicate, y.array())
            && match (&x.opcode, &y.opcode) {
                (Opcode::Index(_), Opcode::Index(_))
                | (Opcode::Load(_), Opcode::Load(_))
                | (Opcode::Store(_), Opcode::Store(_)) => true,
                (x, y) => x == y,
            }
    };
    let (a_instructions, b_instructions) = (&a.body.instructions, &b.body.instructions);
    a.loops.len() == b.loops.len()
        && a_instructions.len() == b_instructions.len()
        && a_instructions.iter().zip(b_instructions).all(is_alike)
}

/// Returns the statement that was merged into the other. Its body is left empty.
fn try_merge(scop: &mut Scop, first: StmtId, second: StmtId) -> Result<Option<StmtId>> {
    let (a, b) = (&scop.statements[first], &scop.statements[second]);
    let Some(united) = unite(a, b, &scop.valid_params())? else {
        return Ok(None);
    };
    let program_order = ProgramOrder::new(scop);
    let shared = program_order.shared_loops(first, second);
    let has_body = |&stmt: &StmtId| !scop.statements[stmt].body.instructions.is_empty();
    let order: Vec<_> = scop.statements.indices().filter(has_body).collect();
    let count_neighbors = |stmt| {
        order.iter().filter(|&&other| program_order.shared_loops(other, stmt) > shared).count()
    };
    let mut choices = [(first, second), (second, first)];
    choices.sort_by_key(|&(_, removed)| count_neighbors(removed));
    for (kept, removed) in choices {
        if can_move(&program_order, removed, kept)? {
            scop.statements[kept].domain = united.domain;
            scop.statements[kept].body = united.body;
            scop.statements[removed].body = Body::default();
            return Ok(Some(removed));
        }
    }
    Ok(None)
}

/// One statement for the instances of both, if its domain is no more complex than theirs.
fn unite(a: &Statement, b: &Statement, valid: &Set) -> Result<Option<Statement>> {
    let Some(mut united) = find_covering_body(a, b)?
        .map_or_else(|| find_covering_body(b, a), |body| Ok(Some(body)))?
    else {
        return Ok(None);
    };
    united.domain = a.domain.clone().union(&b.domain).coalesce();
    if united.domain.n_basic_set()? > 1 {
        united.domain = united.domain.intersect_params(valid).coalesce().gist_params(valid);
    }
    let is_simple =
        united.domain.n_basic_set()? <= a.domain.n_basic_set()?.max(b.domain.n_basic_set()?);
    let is_stored = |array| a.body.stores().any(|stored| stored.array == array);
    let is_idempotent = a
        .body
        .accesses()
        .all(|(access, array_ref)| access.is_store() || !is_stored(array_ref.array));
    Ok((is_simple && (is_idempotent || a.domain.is_disjoint(&b.domain)?)).then_some(united))
}

/// The body of `a`, if it does for the instances of `b` what `b` does.
fn find_covering_body(a: &Statement, b: &Statement) -> Result<Option<Statement>> {
    let mut body = a.clone();
    for (instruction, other) in body.body.instructions.iter_mut().zip(&b.body.instructions) {
        if !aliasing::are_equal_on_domain(b, instruction.functions(), other.functions())? {
            return Ok(None);
        }
        instruction.align = instruction.align.min(other.align);
    }
    Ok(Some(body))
}

/// Whether each instance of `stmt` may run next to the same instance of `destination` instead.
fn can_move(program_order: &ProgramOrder, stmt: StmtId, destination: StmtId) -> Result<bool> {
    let shared = program_order.shared_loops(stmt, destination);
    let ends = [stmt, destination].map(|end| program_order.position(end, shared));
    let is_passed = |other: &&ProgramPoint| {
        other.stmt != stmt
            && program_order.shared_loops(other.stmt, stmt) >= shared
            && (ends[0].min(ends[1])..=ends[0].max(ends[1]))
                .contains(&program_order.position(other.stmt, shared))
    };
    let statement = &program_order.scop.statements[stmt];
    for (inst, access) in statement.body.indexed_accesses() {
        let (point, array) = (ProgramPoint { stmt, inst }, access.array);
        let reads = if statement.body[inst].is_store() { program_order.reads(array) } else { &[] };
        for &other in program_order.writes(array).iter().chain(reads).filter(is_passed) {
            let conflicts = program_order
                .access_relation(point)
                .apply_range(program_order.access_relation(other).reverse());
            // Within one instance of `destination`, the moved one stays on the side where it was.
            let inst = if ends[0] < ends[1] { 0 } else { statement.body.instructions.len() };
            let moved = ProgramPoint { stmt: destination, inst: InstructionId::new(inst) };
            let mut new = program_order.before_within(moved, other, shared);
            if other.stmt == destination && ends[0] < ends[1] {
                new = new.union(program_order.same_iteration(
                    destination,
                    destination,
                    program_order.depth(destination),
                ));
            }

            let old = program_order.before_within(point, other, shared);
            let reversed: Map = old.clone().subtract(&new).union(new.subtract(old));
            if !program_order.is_always_empty(&conflicts.intersect(reversed).domain())? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
