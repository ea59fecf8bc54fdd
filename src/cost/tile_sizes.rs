//! Chooses the size of each dimension of a register tile.

use super::block::BlockCost;
use super::{CostContext, CostModel, edge_factor};
use crate::ir::TripCount;
use crate::schedule::register_tiling::TileCandidate;
use crate::schedule::tree::{RegisterTileDimension, ScheduleTree};

/// The maximum number of values in a tile's unrolled code, which bounds code growth and compile time.
const MAX_INSTRUCTIONS: f64 = 700.0;

/// The dimensions of `tiling` at their best sizes. `tile` is the code that would run in them.
pub fn select_tile_sizes(
    model: CostModel,
    tiling: &TileCandidate,
    tile: &ScheduleTree,
) -> Option<Vec<RegisterTileDimension>> {
    let hottest = tiling.subgraph.hottest_subset();
    let extent = |tile_dim: &RegisterTileDimension| {
        hottest
            .binding
            .pivot(&tile_dim.dimension[&hottest.statement])
            .map_or_else(|| TripCount::exact(1), |dim| hottest.subdomain.trip_counts[dim].clone())
    };
    let has_loops = tiling.body.loops().next().is_some();
    let is_padded =
        tiling.dimensions.len() > 1 && has_loops || matches!(tile, ScheduleTree::LocalBuffer(..));

    let mut context = CostContext { path: tiling.path(), ..CostContext::new(tiling.subgraph) };
    let origins = tiling.dimensions.last()?.tile_loop();
    context.innermost = Some((&origins, TripCount::unknown()));
    let mut blocks = Vec::new();
    collect_blocks(model, tile, &context, 1.0, &mut blocks);

    let mut shapes = vec![Vec::new()];
    for tile_dim in &tiling.dimensions {
        let counts: &[i64] = match (tile_dim.width, has_loops) {
            (1, true) => &[2, 3, 4, 6, 8],
            (1, false) => &[2, 4, 8, 16],
            _ if tiling.dimensions.len() > 1 => &[1, 2, 3, 4],
            _ => &[1, 2, 4, 8],
        };
        let sized = counts.iter().map(|count| RegisterTileDimension {
            size: count * i64::from(tile_dim.width),
            ..tile_dim.clone()
        });
        let sized: Vec<RegisterTileDimension> =
            sized.filter(|tile_dim| tile_dim.size as f64 <= extent(tile_dim).value()).collect();
        let longer = |shape: &Vec<RegisterTileDimension>| {
            sized
                .iter()
                .map(|tile_dim| [shape.clone(), vec![tile_dim.clone()]].concat())
                .collect::<Vec<_>>()
        };
        shapes = shapes.iter().flat_map(longer).collect();
    }
    let cost = |shape: &Vec<RegisterTileDimension>| {
        let (mut cycles, mut values) = (0.0, 0.0);
        for (repeats, block_cost, context) in &blocks {
            let tile_dims: Vec<&RegisterTileDimension> =
                shape.iter().chain(context.lanes[shape.len()..].iter().copied()).collect();
            cycles += repeats * block_cost.cycles(&tile_dims, context);
            values += block_cost.values(&tile_dims);
        }
        let share = shape.iter().map(|tile_dim| {
            edge_factor(tile_dim, is_padded, &extent(tile_dim)) / tile_dim.size as f64
        });
        // Between equals, less code is better.
        (values <= MAX_INSTRUCTIONS).then(|| cycles * share.product::<f64>() * (1.0 + values / 2e4))
    };
    let costs = shapes.into_iter().filter_map(|shape| Some((cost(&shape)?, shape)));
    costs.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, shape)| shape)
}

fn collect_blocks<'t>(
    model: CostModel,
    tree: &'t ScheduleTree,
    context: &CostContext<'t>,
    repeats: f64,
    blocks: &mut Vec<(f64, BlockCost, CostContext<'t>)>,
) {
    if let ScheduleTree::Block(leaves) = tree {
        blocks.push((
            repeats,
            BlockCost::new(model, leaves, context, &context.lanes),
            context.clone(),
        ));
    }
    let (inside, trips) = context.inside(model, tree);
    for child in tree.children() {
        collect_blocks(model, child, &inside, repeats * trips, blocks);
    }
}
