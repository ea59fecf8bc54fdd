//! The pairs of instances whose order matters, straight from the accesses and the source order.

use isl_sys::{Map, Result, Set};

use super::reduction::find_commutative_update;
use crate::ir::{Affine, Scop, Statement, StmtId, sets};

#[derive(Clone)]
pub struct Conflict {
    pub from: StmtId,
    pub to: StmtId,
    pub pairs: Map,
    /// Whether both are steps of one reorderable reduction.
    pub commutes: bool,
}

impl Conflict {
    /// The pairs that lead from one set to the other, if any do.
    pub fn between(&self, from: &Set, to: &Set) -> Result<Option<Self>> {
        let pairs = self.pairs.clone().intersect_domain(from).intersect_range(to);
        Ok((!pairs.is_empty()?).then_some(Self { pairs, ..*self }))
    }
}

/// The conflicts among the first `count` statements.
pub fn find_conflicts(scop: &Scop, count: usize) -> Result<Vec<Conflict>> {
    let ids = || scop.statements.indices().take(count);
    let accesses: Vec<_> = ids().map(|id| accesses(scop, id)).collect();
    let mut found = Vec::new();
    for (from, to) in ids().flat_map(|from| ids().map(move |to| (from, to))) {
        let mut overlaps: [Option<Map>; 2] = Default::default();
        for (a, b) in accesses[from.index()]
            .iter()
            .flat_map(|a| accesses[to.index()].iter().map(move |b| (a, b)))
        {
            if a.array == b.array && (a.writes || b.writes) {
                let overlap = a.elements.clone().apply_range(b.elements.clone().reverse());
                let slot =
                    &mut overlaps[usize::from(a.reduction.is_some() && a.reduction == b.reduction)];
                *slot = Some(slot.take().map_or(overlap.clone(), |all| all.union(overlap)));
            }
        }
        for (overlap, commutes) in overlaps.into_iter().zip([false, true]) {
            let Some(overlap) = overlap else { continue };
            let depth = scop.statements[from].common_depth(&scop.statements[to]);
            let time = |id: StmtId| time(&scop.statements[id], depth, id.raw().into());
            let pairs = overlap.coalesce().intersect(time(from).lex_lt_map(time(to)));
            let domain =
                |id: StmtId| scop.statements[id].domain.clone().intersect_params(&scop.context);
            found.extend(
                Conflict { from, to, pairs, commutes }.between(&domain(from), &domain(to))?,
            );
        }
    }
    Ok(found)
}

struct AccessRelation {
    array: crate::ir::ArrayId,
    writes: bool,
    elements: Map,
    reduction: Option<(crate::ir::Operation, crate::ir::Type)>,
}

fn accesses(scop: &Scop, id: StmtId) -> Vec<AccessRelation> {
    let statement = &scop.statements[id];
    let reduction = find_commutative_update(&statement.body);
    let access = |(instruction_id, instruction): (_, &crate::ir::Instruction)| {
        let array_ref = instruction.array_ref()?;
        Some(AccessRelation {
            array: array_ref.array,
            writes: instruction.is_store(),
            elements: sets::function_map(&array_ref.subscripts, statement.rank()),
            reduction: reduction
                .as_ref()
                .filter(|item| item.accesses.contains(&instruction_id))
                .map(|item| item.operator.clone()),
        })
    };
    statement.body.instructions.iter_enumerated().filter_map(access).collect()
}

/// When an instance runs, as far as the outer `depth` loops and its `position` in the text tell.
pub fn time(statement: &Statement, depth: usize, position: i64) -> Map {
    let iterators = statement.loops[..depth].iter().map(|(_, iterator)| iterator.clone());
    let time: Vec<Affine> = iterators.chain([position.into()]).collect();
    sets::function_map(&time, statement.rank())
}
