//! The recursion that orders a subgraph: distribute it, then choose the cheapest way to run each part.

use isl_sys::Result;

use super::Scheduler;
use super::subgraph::{DependenceSubgraph, StatementSubset};
use super::transformations::{Cluster, TreeCandidate, collect_candidates, select_cheapest};
use super::tree::{RegisterTileDimension, ScheduleDimension, ScheduleTree};
use crate::ir::{BOUNDARY_WIDTH, Symbol};
use crate::schedule::boundary_peeling::apply_boundary_peeling;
use crate::schedule::distribution::find_clusters;
use crate::schedule::fusion::apply_fusion;
use crate::schedule::interchange::schedule_untiled;

/// What surrounds the subgraph being ordered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SearchContext {
    Open,
    /// A parallel loop, outside which register tiles have been tried already.
    Plain,
    /// A register tile, so that only the order of the sequential loops is left to choose.
    InRegisterTile,
    /// Too little of the work to be worth more than plain loops.
    Cold,
}

pub fn schedule_subgraph(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    context: SearchContext,
) -> Result<ScheduleTree> {
    let clusters = find_clusters(&scheduler.scop, subgraph, context)?;
    let context = if clusters.len() > 1 && context == SearchContext::Plain {
        SearchContext::Open
    } else {
        context
    };
    let mut units = Vec::new();
    for members in clusters {
        let cluster = subgraph.subgraph(&members);
        let is_cold = context != SearchContext::InRegisterTile
            && is_cold_subdomain(cluster.hottest_subset(), subgraph.hottest_subset());
        let tree = schedule_cluster(
            scheduler,
            &cluster,
            if is_cold { SearchContext::Cold } else { context },
        )?;
        units.push((members, cluster.filtered(subgraph, tree)));
    }
    if matches!(context, SearchContext::InRegisterTile | SearchContext::Cold) {
        return Ok(ScheduleTree::sequence(units.into_iter().map(|unit| unit.1)));
    }
    let fused = scheduler
        .try_transformation("fusion", |scheduler| apply_fusion(scheduler, subgraph, &units))?;
    Ok(fused.unwrap_or_else(|| ScheduleTree::sequence(units.into_iter().map(|unit| unit.1))))
}

/// The cheapest of the untiled schedule and the candidates of the transformations.
fn schedule_cluster(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    context: SearchContext,
) -> Result<ScheduleTree> {
    if let [only] = subgraph.subsets.as_slice()
        && !subgraph.has_free_dimensions()
    {
        return Ok(ScheduleTree::leaf(&scheduler.scop, only.statement));
    }
    let legal_dimensions = &subgraph.find_legal_dimensions(&scheduler.scop)?;
    // Peeling searches the interior itself, so a search of the whole would only repeat that work.
    if context == SearchContext::Open {
        let name = "boundary-peeling";
        let peeled = scheduler.try_transformation(name, |scheduler| {
            apply_boundary_peeling(scheduler, subgraph, legal_dimensions)
        })?;
        if let Some(tree) = peeled.flatten() {
            let untiled =
                schedule_untiled(scheduler, subgraph, legal_dimensions, SearchContext::Cold)?;
            let candidates = vec![TreeCandidate::new(scheduler, subgraph, name, tree)];
            return Ok(select_cheapest(scheduler, subgraph, untiled, candidates));
        }
    }
    let untiled = schedule_untiled(scheduler, subgraph, legal_dimensions, context)?;
    if matches!(context, SearchContext::InRegisterTile | SearchContext::Cold) {
        return Ok(untiled);
    }
    let cluster = Cluster { subgraph, legal_dimensions, untiled: &untiled };
    let candidates = collect_candidates(scheduler, &cluster, context)?;
    Ok(select_cheapest(scheduler, subgraph, untiled, candidates))
}

/// A register tile dimension of `size` values, which `symbol` stands for.
pub fn create_tile_dimension(
    dimension: &ScheduleDimension,
    symbol: Symbol,
    size: i64,
    width: u32,
) -> RegisterTileDimension {
    RegisterTileDimension {
        symbol,
        tile_start: symbol.derive("0"),
        dimension: dimension.clone(),
        size,
        width,
    }
}

/// Whether the subset has as many loops as the hottest, yet far too few instances to matter.
fn is_cold_subdomain(subset: &StatementSubset, heaviest: &StatementSubset) -> bool {
    let is_thin = |dim: usize| subset.subdomain.trip_counts[dim].value() <= BOUNDARY_WIDTH;
    subset.binding.free().count() >= heaviest.binding.free().count()
        && subset.binding.free().any(is_thin)
        && subset.instance_count() < 0.01 * heaviest.instance_count()
}
