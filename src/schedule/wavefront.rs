//! Runs several rows of an in-place sweep at once, each a little behind the one above, so that their
//! chains of dependent operations overlap.

use std::rc::Rc;

use isl_sys::Result;

use super::Scheduler;
use super::dimensions::add;
use super::register_tiling::TileCandidate;
use super::search::{SearchContext, create_tile_dimension};
use super::subgraph::DependenceSubgraph;
use super::transformations::Cluster;
use super::tree::{LoopKind, RegisterTileDimension, ScheduleLoop, ScheduleTree, Subdomain};
use crate::cost::select_tile_sizes;
use crate::ir::{Affine, Expr, Symbol, TripCount, sets};
use crate::schedule::interchange::innermost_stride_cost;
use crate::schedule::search::schedule_subgraph;

/// Many rows at once run short of registers, so the estimate must fall to this share.
const MAX_WORK_RATIO: f64 = 0.65;

pub fn propose_wavefront(
    scheduler: &mut Scheduler,
    cluster: &Cluster,
) -> Result<Vec<ScheduleTree>> {
    let Cluster { subgraph, legal_dimensions, untiled: unwindowed } = *cluster;
    let hottest = subgraph.hottest_subset();
    let dims: Vec<usize> = hottest.binding.free().collect();
    let rows = legal_dimensions.iter().max_by_key(|legal| {
        innermost_stride_cost(
            &scheduler.scop,
            hottest,
            legal.iteration_dimension,
            SearchContext::Open,
        )
    });
    let Some(rows) = rows.filter(|rows| dims.len() == 2 && subgraph.spans(&rows.dimension)) else {
        return Ok(Vec::new());
    };
    if legal_dimensions.iter().any(|legal| legal.is_parallel)
        || subgraph.statements().len() < subgraph.subsets.len()
    {
        return Ok(Vec::new());
    }
    let across = dims[usize::from(dims[0] == rows.iteration_dimension)];
    let Some((_, permutable)) = subgraph.skewed(&scheduler.scop, across, &rows.dimension)? else {
        return Ok(Vec::new());
    };
    // One step more, and no dependence joins two rows at the same point of the front.
    let front = Rc::new(add(&permutable, &rows.dimension, 1));
    let (row, step) = (
        scheduler.create_loop_variable(subgraph, &rows.dimension),
        scheduler.create_loop_variable(subgraph, &permutable),
    );
    let in_row = subgraph.fix(&rows.dimension, row)?;
    if !in_row.spans(&front) {
        return Ok(Vec::new());
    }
    let point = in_row.fix(&front, step)?;
    let block = schedule_subgraph(scheduler, &point, SearchContext::InRegisterTile)?;
    if !matches!(block, ScheduleTree::Block(_)) {
        return Ok(Vec::new());
    }
    let body = ScheduleLoop::new(step, &front, 1, LoopKind::Short).around(block);
    let mut tiling = TileCandidate {
        subgraph,
        dimensions: vec![create_tile_dimension(&rows.dimension, row, 1, 1)],
        outer: Vec::new(),
        body,
    };
    let Some(tile_dims) = select_tile_sizes(scheduler.cost_model(), &tiling, &tiling.tile()) else {
        return Ok(Vec::new());
    };
    tiling.dimensions = tile_dims;

    let (starts, ends) = compute_steady_state_bounds(&point, &tiling.dimensions[0], step)?;
    let in_order = ScheduleLoop::new(row, &rows.dimension, 1, LoopKind::Sequential)
        .around(tiling.body.clone());
    let mut phases: [Vec<_>; 3] = Default::default();
    for subset in &subgraph.subsets {
        let rank = subset.binding.values.len();
        let holds = |bounds: &[Affine]| {
            let current = bounds
                .iter()
                .map(|bound| bound.replace(&Expr::Symbol(step), &front[&subset.statement]));
            current.fold(Affine::from(0).zero(rank), |all, bound| {
                all.intersect(bound.nonnegative(rank))
            })
        };
        let (started, running) = (holds(&starts), holds(&ends));
        let sets = [
            started.clone().complement(),
            started.clone().intersect(&running),
            started.subtract(running),
        ];
        for (phase, (instances, is_steady)) in
            phases.iter_mut().zip(sets.into_iter().zip([false, true, false]))
        {
            let mut extents = subset.subdomain.trip_counts.clone();
            if let Some(dim) =
                subset.binding.pivot(&permutable[&subset.statement]).filter(|_| !is_steady)
            {
                extents[dim] = TripCount::estimated(tiling.dimensions[0].size as f64);
            }
            phase.push((subset.statement, Subdomain { instances, trip_counts: extents }));
        }
    }
    let trees = [in_order.clone(), tiling.tile(), in_order];
    let phases = phases
        .into_iter()
        .zip(trees)
        .map(|(parts, tree)| ScheduleTree::Filter(parts.into_iter().collect(), Box::new(tree)));
    let rows = ScheduleLoop { kind: LoopKind::Wavefront, ..tiling.dimensions[0].tile_loop() };
    let tree = rows.around(ScheduleTree::sequence(phases));
    let is_profitable = scheduler.cost_model().estimate_cost(subgraph, &tree).work
        < MAX_WORK_RATIO * scheduler.cost_model().estimate_cost(subgraph, unwindowed).work;
    Ok(if is_profitable || scheduler.options.tiny_tiles { vec![tree] } else { Vec::new() })
}

/// What must be at least zero for every row of the tile to have started, and for none to have ended.
fn compute_steady_state_bounds(
    point: &DependenceSubgraph,
    tile_dim: &RegisterTileDimension,
    step: Symbol,
) -> Result<(Vec<Affine>, Vec<Affine>)> {
    let (mut starts, mut ends) = (Vec::new(), Vec::new());
    let (row, step) = (Expr::Symbol(tile_dim.symbol), Expr::Symbol(step));
    for subset in &point.subsets {
        for bound in sets::hull(&subset.subdomain.instances)? {
            let bound = subset.binding.apply(&bound);
            let worst = if bound.coefficient(&row) < Some(0) { tile_dim.size - 1 } else { 0 };
            let bound = bound.replace(&row, &(Affine::symbol(tile_dim.tile_start) + worst));
            match bound.coefficient(&step).map(i64::signum) {
                Some(1) => starts.push(bound),
                Some(-1) => ends.push(bound),
                _ => {}
            }
        }
    }
    Ok((starts, ends))
}
