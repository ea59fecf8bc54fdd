//! Better forms of two plain loops, the inner of which stays LLVM's to vectorize.

use isl_sys::Result;

use super::Scheduler;
use super::search::{SearchContext, create_tile_dimension};
use super::transformations::Cluster;
use super::tree::{LoopKind, RegisterTile, Remainder, ScheduleLoop, ScheduleTree};
use crate::schedule::interchange::innermost_stride_cost;

/// The side of a 2-D cache tile: few enough rows for the first-level cache and its address translation.
pub const CACHE_TILE_SIZE: i64 = 32;
/// The maximum number of values in the unrolled body of a plain loop.
pub const MAX_UNROLLED_INSTRUCTIONS: usize = 200;

/// Unrolls the outer loop into the inner.
pub fn propose_unroll_and_jam(_: &mut Scheduler, cluster: &Cluster) -> Result<Vec<ScheduleTree>> {
    let Cluster { subgraph, legal_dimensions, untiled: unwindowed } = *cluster;
    let (ScheduleTree::ScheduleLoop(outer, body), Some((loops, leaves))) =
        (unwindowed, unwindowed.as_perfect_nest())
    else {
        return Ok(Vec::new());
    };
    let [_, inner] = loops.as_slice() else { return Ok(Vec::new()) };
    let is_parallel = legal_dimensions
        .iter()
        .any(|legal| legal.is_parallel && legal.dimension == inner.dimension);
    if !(is_parallel
        && subgraph.spans(&outer.dimension)
        && subgraph.fix(&outer.dimension, outer.variable)?.is_uniform_in(outer.variable)?)
    {
        return Ok(Vec::new());
    }
    let values: usize = leaves.iter().map(|leaf| leaf.body.instructions.len()).sum();
    let sizes =
        [2, 4].into_iter().filter(|size| values * *size as usize <= MAX_UNROLLED_INSTRUCTIONS);
    let jam = |size| {
        let tile_dim = create_tile_dimension(&outer.dimension, outer.variable, size, 1);
        let edge = Remainder::Separate(Box::new(unwindowed.clone()));
        tile_dim.tile_loop().around(
            RegisterTile { dimensions: vec![tile_dim], remainder: edge }.around((**body).clone()),
        )
    };
    Ok(sizes.map(jam).collect())
}

/// Cuts both loops into 2-D cache tiles, if the inner walks across rows.
pub fn propose_cache_tile(
    scheduler: &mut Scheduler,
    cluster: &Cluster,
) -> Result<Vec<ScheduleTree>> {
    let Cluster { subgraph, legal_dimensions, untiled: unwindowed } = *cluster;
    let Some((loops, _)) = unwindowed.as_perfect_nest() else { return Ok(Vec::new()) };
    let legal = |header: &ScheduleLoop| {
        legal_dimensions.iter().find(|legal| legal.dimension == header.dimension)
    };
    let [outer, inner] = loops[..] else { return Ok(Vec::new()) };
    let (Some(_), Some(legal_inner)) = (legal(outer), legal(inner)) else { return Ok(Vec::new()) };
    let crosses_rows = innermost_stride_cost(
        &scheduler.scop,
        subgraph.hottest_subset(),
        legal_inner.iteration_dimension,
        SearchContext::Open,
    ) > 0;
    if !crosses_rows {
        return Ok(Vec::new());
    }
    Ok(vec![[(1, inner), (0, outer)].into_iter().fold(
        unwindowed.clone(),
        |body, (index, header)| {
            let (variable, step) = (
                header.variable.derive("block"),
                scheduler.choose_tile_size(index, CACHE_TILE_SIZE, 1),
            );
            ScheduleLoop::new(variable, &header.dimension, step, LoopKind::CacheTile).around(body)
        },
    )])
}
