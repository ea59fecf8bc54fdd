//! Loop distribution: partitions a subgraph into clusters that get loops of their own.

use isl_sys::Result;

use super::search::SearchContext;
use super::subgraph::{DependenceSubgraph, StatementSubset};
use super::tree::{LoopKind, ScheduleDimension};
use crate::ir::Scop;
use crate::ir::sets;

/// The components, with neighbors joined that are better off in one loop body.
pub fn find_clusters(
    scop: &Scop,
    subgraph: &DependenceSubgraph,
    context: SearchContext,
) -> Result<Vec<Vec<usize>>> {
    let mut clusters: Vec<Vec<usize>> = Vec::new();
    for component in subgraph.strongly_connected_components() {
        match clusters.last_mut() {
            Some(last) if should_share_loop(scop, subgraph, last, &component, context)? => {
                last.extend(component)
            }
            _ => clusters.push(component),
        }
    }
    Ok(clusters)
}

/// Statements of one source loop body stay together if they pass values or fill arrays of one
/// shape, unless that would cost the loop its parallelism.
fn should_share_loop(
    scop: &Scop,
    subgraph: &DependenceSubgraph,
    first: &[usize],
    second: &[usize],
    context: SearchContext,
) -> Result<bool> {
    let joined = subgraph.subgraph(&[first, second].concat());
    let statement = |subset: &StatementSubset| &scop.statements[subset.statement];
    let hottest = statement(joined.hottest_subset());
    let is_sibling = |subset: &StatementSubset| {
        statement(subset).loops.last().map(|pair| pair.0) == hottest.loops.last().map(|pair| pair.0)
            && subset.binding.free().count() == joined.hottest_subset().binding.free().count()
    };
    let is_distinct = joined.statements().len() == joined.subsets.len();
    let (before, after) = joined.subsets.split_at(first.len());
    let passes_value =
        before.iter().flat_map(|subset| statement(subset).body.stores()).any(|stored| {
            let mut used = after.iter().flat_map(|subset| statement(subset).body.accesses());
            !scop.arrays[stored.array].is_live_out
                && used.any(|(_, array_ref)| array_ref.array == stored.array)
        });
    if !(joined.has_free_dimensions() && is_distinct && joined.subsets.iter().all(is_sibling)) {
        // Apart, they would keep every iteration's values, to no gain in parallelism.
        let is_repeated = |dimension: ScheduleDimension| {
            Ok(joined.classify_loop(&dimension)? == LoopKind::Sequential)
        };
        let depth = |subsets: &[StatementSubset]| {
            subsets.iter().map(|subset| subset.binding.free().count()).max()
        };
        // A sum that only feeds a running total does gain.
        let is_total = |subset: &StatementSubset| {
            statement(subset).body.stores().all(|array_ref| array_ref.subscripts.is_empty())
        };
        let feeds_total = depth(before) > depth(after) && after.iter().all(is_total);
        let shared = if passes_value && !subgraph.is_split && !feeds_total {
            joined.find_source_dimension(scop)?
        } else {
            None
        };
        return shared.map_or(Ok(false), is_repeated);
    }
    let [last, next] =
        [&before[before.len() - 1], &after[0]].map(|subset| &subset.subdomain.instances);
    let is_alike = sets::rank(last)? == sets::rank(next)?;
    if (is_alike && last.is_disjoint(next)?) || !(is_alike || passes_value) {
        return Ok(false);
    }
    if context == SearchContext::InRegisterTile {
        return Ok(true);
    }
    let shape = |subset: &StatementSubset| {
        subset
            .binding
            .free()
            .map(|dim| statement(subset).accumulates_along(dim))
            .collect::<Vec<_>>()
    };
    if passes_value || shape(&before[before.len() - 1]) != shape(&after[0]) {
        return Ok(passes_value);
    }
    let is_recurrence =
        |subset: usize| joined.edges.iter().any(|edge| edge.from == subset && edge.to == subset);
    let innermost = |subset: &StatementSubset| {
        Some((subset.statement, statement(subset).loops.last()?.1.clone()))
    };
    let Some(innermost) = joined.subsets.iter().map(innermost).collect() else {
        return Ok(false);
    };
    Ok((is_recurrence(0) && is_recurrence(first.len()))
        || joined.carried_edges(&ScheduleDimension::new(innermost))?.is_empty())
}
