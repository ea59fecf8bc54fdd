//! The schedule tree of the source, which is the baseline of the cost model.

use isl_sys::{DimType, Error, Result, Set};

use super::Scheduler;
use super::subgraph::{DependenceSubgraph, StatementSubset};
use super::tree::{LoopKind, ScheduleDimension, ScheduleLoop, ScheduleTree};
use crate::ir::{Scop, sets};

/// The loops of the source, as they are.
pub fn build_source_schedule(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    depth: usize,
) -> Result<ScheduleTree> {
    let source_loop = |subset: &StatementSubset| {
        let statement = &scheduler.scop.statements[subset.statement];
        let id = statement.loops.get(depth)?.0;
        Some((id, statement.iterator(id)?))
    };
    let loops: Vec<_> = subgraph.subsets.iter().map(source_loop).collect();
    let indices: Vec<usize> = (0..loops.len()).collect();
    let id = |index: &usize| loops[*index].as_ref().map(|pair| pair.0);
    let mut parts = Vec::new();
    for members in indices.chunk_by(|a, b| id(a).is_some() && id(a) == id(b)) {
        let function =
            |index: &usize| Some((subgraph.subsets[*index].statement, loops[*index].clone()?.1));
        parts.push(match members.iter().map(function).collect() {
            None => ScheduleTree::leaf(&scheduler.scop, subgraph.subsets[members[0]].statement),
            Some(functions) => {
                let (inside, dimension) =
                    (subgraph.subgraph(members), ScheduleDimension::new(functions));
                let variable = scheduler.create_loop_variable(&inside, &dimension);
                let body = build_source_schedule(
                    scheduler,
                    &inside.fix(&dimension, variable)?,
                    depth + 1,
                )?;
                let is_not_vectorizable = id(&members[0])
                    .is_some_and(|id| scheduler.scop.non_vectorizable_loops.contains(&id));
                // Borders that a loop tests for itself keep it scalar too.
                let has_boundaries = matches!(body, ScheduleTree::Block(_))
                    && differ_within_rows(&scheduler.scop, &inside.subsets)?;
                let kind = if is_not_vectorizable || has_boundaries {
                    LoopKind::Sequential
                } else {
                    inside.classify_loop(&dimension)?
                };
                ScheduleLoop::new(variable, &dimension, 1, kind).around(body)
            }
        });
    }
    Ok(ScheduleTree::sequence(parts))
}

/// Whether some subset shares rows with the first, but not all its instances.
fn differ_within_rows(scop: &Scop, subsets: &[StatementSubset]) -> Result<bool> {
    // Normalization may have shifted each statement's dimensions by a different amount.
    let in_source_iterators = |subset: &StatementSubset| {
        let statement = &scop.statements[subset.statement];
        let iterators = statement.loops.iter().map(|(_, iterator)| iterator.clone());
        sets::image(&subset.subdomain.instances, &iterators.collect::<Vec<_>>())
    };
    let [_, _, ..] = subsets else { return Ok(false) };
    let domains = subsets.iter().map(in_source_iterators).collect::<Result<Vec<_>>>()?;
    let first = &domains[0];
    let rows = |domain: &Set| {
        let rank = sets::rank(domain)?;
        let outer = rank.saturating_sub(1);
        Ok::<_, Error>(domain.clone().project_out(DimType::Set, outer, rank - outer))
    };
    let is_disjoint = |item: &Set| rows(item)?.is_disjoint(&rows(first)?);
    Ok(domains
        .iter()
        .any(|item| item.is_equal(first) == Ok(false) && is_disjoint(item) == Ok(false)))
}
