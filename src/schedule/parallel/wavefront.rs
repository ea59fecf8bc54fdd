//! Wavefronts of tiles, for a band of dimensions in which no dependence points backwards.
//!
//! A tile then depends only on tiles whose indices are all at most its own, so those whose indices
//! have one sum are independent: `(0, 2)`, `(1, 1)` and `(2, 0)` run at once.

use isl_sys::Result;

use super::{FORK_CYCLES, THREADS, Timed, estimate_ideal_time};
use crate::cost::Cost;
use crate::schedule::Scheduler;
use crate::schedule::parallel::compute_threshold;
use crate::schedule::parallel::scale_overhead;
use crate::schedule::subgraph::DependenceSubgraph;
use crate::schedule::tree::{LoopKind, ScheduleDimension, ScheduleLoop, ScheduleTree};

/// The moves of a time tile that make one tile of a wavefront, and the rows that they cover at least.
const MOVES: i64 = 8;
const ROWS: i64 = 32;
/// The rows of a sweep's tile, and its steps along the front.
const SWEEP_TILE: [i64; 2] = [64, 512];

/// Tiles for a sweep that has none: several sets of `rows`, by a segment of their wavefront.
fn build_sweep_tiles(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    rows: &ScheduleLoop,
    inner: &ScheduleTree,
) -> Result<Vec<ScheduleLoop>> {
    let tile_dims =
        inner.nodes().into_iter().find(|node| matches!(node, ScheduleTree::RegisterTile(..)));
    let Some(front) = tile_dims.and_then(|tile_dims| tile_dims.loops().next()) else {
        return Ok(Vec::new());
    };
    let mut band = Vec::new();
    for (index, (header, size)) in [rows, front].into_iter().zip(SWEEP_TILE).enumerate() {
        let dimension = &header.dimension;
        let is_whole = subgraph.statements().iter().all(|id| dimension.contains_key(id));
        if is_whole && is_forward(subgraph, dimension)? {
            let step = scheduler.choose_tile_size(index, size, header.step);
            band.push(ScheduleLoop::new(
                scheduler.create_loop_variable(subgraph, dimension),
                dimension,
                step,
                LoopKind::Split,
            ));
        }
    }
    Ok(band)
}

/// The tree with its outer tile loops run in wavefronts, if they form a band.
pub(super) fn waves(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    tree: &ScheduleTree,
    cost: Cost,
) -> Result<Option<Timed>> {
    let (mut band, mut body) = (Vec::new(), tree);
    while let ScheduleTree::ScheduleLoop(header, inner) = body
        && matches!(header.kind, LoopKind::TimeTile | LoopKind::Split)
        && is_forward(subgraph, &header.dimension)?
    {
        band.push(header.clone());
        body = inner;
    }
    let mut body = body.clone();
    // A time tile's last loop moves by a few rows to reuse them, so it stays, inside longer tiles.
    if let [_, _, .., moves] = band.as_slice()
        && moves.kind == LoopKind::TimeTile
    {
        let count = if scheduler.options.tiny_tiles { 2 } else { MOVES.max(ROWS / moves.step) };
        let step = moves.step * count;
        let longer =
            ScheduleLoop { variable: moves.variable.derive("wave"), step, ..moves.clone() };
        body = moves.clone().around(body);
        band.pop();
        band.insert(1, longer);
    }
    if let ScheduleTree::ScheduleLoop(
        rows @ ScheduleLoop { kind: LoopKind::Wavefront, .. },
        inner,
    ) = tree
    {
        band = build_sweep_tiles(scheduler, subgraph, rows, inner)?;
    }
    if band.len() < 2 {
        return Ok(None);
    }
    let loop_kind = LoopKind::WavefrontParallel(compute_threshold(scheduler, subgraph, cost));
    let hottest = subgraph.hottest_subset();
    let tiles = band.iter().map(|header| {
        let dim = hottest.binding.pivot(&header.dimension[&hottest.statement]);
        dim.map_or(1.0, |dim| {
            (hottest.subdomain.trip_counts[dim].value() / header.step as f64).max(1.0)
        })
    });
    let waves: f64 = tiles.clone().sum();
    let width = tiles.product::<f64>() / waves;
    let time = estimate_ideal_time(cost) * (1.0 + THREADS / 2.0 / width)
        + scale_overhead(scheduler, FORK_CYCLES * waves);
    let tree = band
        .into_iter()
        .rfold(body, |body, header| ScheduleLoop { kind: loop_kind, ..header }.around(body));
    Ok(Some((time, tree)))
}

/// Whether no dependence points backwards along the dimension.
fn is_forward(subgraph: &DependenceSubgraph, dimension: &ScheduleDimension) -> Result<bool> {
    for edge in &subgraph.edges {
        if edge.minimum(&subgraph.distance(edge, dimension))? < Some(0) {
            return Ok(false);
        }
    }
    Ok(true)
}
