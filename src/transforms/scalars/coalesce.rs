//! Joins the scalars that copy one another into one *variable*, as when leaving SSA form.
//!
//! Two variables *interfere* if a store to one falls between a store to the other and a load that
//! sees it, and writes a value that the other is not known to hold.
//!
//! ```text
//! phi = 0; exit = 0;   for k { v = phi + A[k]; phi = v; exit = v }   B[0] = exit
//! ```
//!
//! Each store to `exit` writes what `phi` has just received, so they become one and the second
//! stores go away.

use index_vec::IndexVec;
use isl_sys::{Result, Set, Space};

use super::trace::Tracer;
use super::{is_scalar, local, simplify};
use crate::analysis::ProgramPoint;
use crate::ir::{
    AccessRelation, ArrayId, ArrayRef, Body, Instruction, MemoryKind, Opcode, Scop, Statement,
    StmtId,
};

/// Returns how many scalars were joined to another.
pub fn coalesce(scop: &mut Scop) -> Result<usize> {
    let pairs = find_copy_related_scalars(scop);
    if pairs.is_empty() {
        return Ok(0);
    }
    let end = append_final_copies(scop);
    let leaders = Variables::new(scop, end).join_all(&pairs)?;

    let mut changed = Vec::new();
    for (stmt, statement) in scop.statements.iter_mut_enumerated() {
        for id in statement.body.ids() {
            let is_final_store = stmt == end && statement.body[id].is_store();
            let Some(old) = statement.body[id].array().filter(|_| !is_final_store) else {
                continue;
            };
            let array = leaders[old];
            if array != old {
                let relation = statement.build_relation(&ArrayRef::scalar(array));
                statement.redirect_access(id, AccessRelation { array, relation })?;
                changed.push(stmt);
            }
        }
    }
    changed.push(end);
    changed.dedup();
    simplify::simplify_statements(scop, &changed)?;
    Ok(leaders.iter_enumerated().filter(|(array, leader)| array != *leader).count())
}

/// The pairs of scalars that a statement moves one value through, those in the deepest loops first.
fn find_copy_related_scalars(scop: &Scop) -> Vec<(ArrayId, ArrayId)> {
    let mut statements: Vec<_> = scop.statements.iter().collect();
    statements.sort_by_key(|statement| std::cmp::Reverse(statement.loops.len()));
    let mut pairs = Vec::new();
    for statement in statements {
        let moves = statement.body.indexed_accesses().filter_map(|(inst, access)| {
            let value = local::transferred_value(statement, inst)?;
            // Equal constants are no sign of one variable.
            let is_fixed =
                matches!(statement.body[value].opcode, Opcode::Constant(_) | Opcode::Invariant(_));
            Some((value, access.array)).filter(|&(_, array)| !is_fixed && is_scalar(scop, array))
        });
        let moves: Vec<_> = moves.collect();
        for (position, &(value, later)) in moves.iter().enumerate() {
            let earlier = moves[..position]
                .iter()
                .filter(|(other, array)| *other == value && *array != later);
            pairs.extend(earlier.map(|&(_, array)| (array, later)));
        }
    }
    pairs
}

/// Appends a statement that copies each visible scalar to itself, and so stands for the code after
/// the nest. A copy remains only if the scalar joins a variable that lives in another slot.
fn append_final_copies(scop: &mut Scop) -> StmtId {
    let domain = Set::universe(Space::set_alloc(0, 0));
    let mut end = Statement::new("After".to_owned(), domain, [], Body::default());
    for (id, array) in scop.arrays.iter_enumerated() {
        if array.is_live_out && is_scalar(scop, id) {
            let array_ref = ArrayRef::scalar(id);
            let original = AccessRelation { array: id, relation: end.build_relation(&array_ref) };
            let mut push_access = |stored| {
                let mut access = Instruction::access(array_ref.clone(), stored, array.element);
                access.provenance.original = Some(original.clone());
                end.body.push(access)
            };
            let value = push_access(None);
            push_access(Some(value));
        }
    }
    end.name = scop.find_unused_name(&end.name);
    scop.statements.push(end)
}

struct Variables<'a> {
    tracer: Tracer<'a>,
    end: StmtId,
    /// The scalar that stands for each one's variable.
    leaders: IndexVec<ArrayId, ArrayId>,
}

impl<'a> Variables<'a> {
    fn new(scop: &'a Scop, end: StmtId) -> Self {
        Self { tracer: Tracer::new(scop), end, leaders: scop.arrays.indices().collect() }
    }

    fn join_all(mut self, pairs: &[(ArrayId, ArrayId)]) -> Result<IndexVec<ArrayId, ArrayId>> {
        let arrays = &self.tracer.scop.arrays;
        for &(a, b) in pairs {
            let (a, b) = (self.leaders[a], self.leaders[b]);
            if a == b || arrays[a].element != arrays[b].element {
                continue;
            }
            let (a_is_live_in, b_is_live_in) = (self.is_live_in(a)?, self.is_live_in(b)?);
            if !(a_is_live_in && b_is_live_in || self.interferes(a, b)? || self.interferes(b, a)?) {
                let rank = |array: ArrayId| {
                    let is_live_in = if array == a { a_is_live_in } else { b_is_live_in };
                    (is_live_in, arrays[array].is_live_out, arrays[array].kind == MemoryKind::Phi)
                };
                let (kept, removed) = if rank(b) > rank(a) { (b, a) } else { (a, b) };
                self.leaders
                    .iter_mut()
                    .filter(|leader| **leader == removed)
                    .for_each(|leader| *leader = kept);
            }
        }
        Ok(self.leaders)
    }

    /// Whether a scalar brings a value from before the nest in its slot. Code after the nest uses
    /// a scalar only if the nest has written it.
    fn is_live_in(&mut self, scalar: ArrayId) -> Result<bool> {
        for load in self.tracer.program_order.reads(scalar).to_vec() {
            if load.stmt != self.end && self.tracer.flow(load)?.unwritten.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn members(&self, variable: ArrayId) -> Vec<ArrayId> {
        self.leaders.indices().filter(|&array| self.leaders[array] == variable).collect()
    }

    /// Whether a load of `victim` would see another value if `generator` shared its slot.
    fn interferes(&mut self, generator: ArrayId, victim: ArrayId) -> Result<bool> {
        let program_order = &self.tracer.program_order;
        let is_harmless = |store: &ProgramPoint| {
            let is_part = |array: ArrayId| self.leaders[array] == victim;
            local::variable_holds_operand(self.tracer.statement(store.stmt), store.inst, is_part)
        };
        let stores =
            self.members(generator).into_iter().flat_map(|scalar| program_order.writes(scalar));
        let stores: Vec<ProgramPoint> =
            stores.copied().filter(|store| store.stmt != self.end && !is_harmless(store)).collect();
        let loads: Vec<ProgramPoint> = self
            .members(victim)
            .into_iter()
            .flat_map(|scalar| program_order.reads(scalar))
            .copied()
            .collect();
        for load in loads {
            if self.is_clobbered(load, &stores)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_clobbered(&mut self, load: ProgramPoint, stores: &[ProgramPoint]) -> Result<bool> {
        let flow = self.tracer.flow(load)?;
        let program_order = &self.tracer.program_order;
        if let Some(unwritten) = flow.unwritten.as_ref().filter(|_| load.stmt != self.end) {
            for &store in stores {
                let later = program_order
                    .domain(store.stmt)
                    .clone()
                    .apply(program_order.before(store, load));
                if !program_order.is_always_empty(&later.intersect(unwritten))? {
                    return Ok(true);
                }
            }
        }
        for source in &flow.sources {
            let live_range = source.live_range(load);
            let body = &self.tracer.statement(source.point.stmt).body;
            let value = &body[body[source.point.inst].operands[0]];
            for &store in
                stores.iter().filter(|&&store| program_order.may_be_during(&live_range, store))
            {
                if source.is_must_write
                    && local::stores_fixed_value(
                        self.tracer.statement(store.stmt),
                        store.inst,
                        value,
                    )
                {
                    continue;
                }
                if !program_order
                    .is_always_empty(&program_order.during(&live_range, store).domain())?
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
