//! Time tiling: runs several steps of a stencil over a few rows while they are in the cache.
//!
//! The space dimensions are skewed by time until no dependence points backwards along them. The outermost
//! moves a few rows at a time, so the working set is the rows that the skew spreads over; the others
//! are cut so that this fits the second-level cache, the innermost into long segments.

use isl_sys::Result;

use super::Scheduler;
use super::dimensions::LegalDimension;
use super::search::SearchContext;
use super::subgraph::DependenceSubgraph;
use super::transformations::Cluster;
use super::tree::{LoopKind, ScheduleLoop, ScheduleTree};
use crate::ir::Scop;
use crate::schedule::interchange::innermost_stride_cost;

/// Rows that a tile moves on by: a multiple of what is jammed.
const ROWS: i64 = 4;
/// The longest segment of an innermost row, in bytes.
const ROW_BYTES: f64 = 4096.0;

pub fn propose_time_tile(
    scheduler: &mut Scheduler,
    cluster: &Cluster,
) -> Result<Vec<ScheduleTree>> {
    let Cluster { subgraph, legal_dimensions, untiled: unwindowed } = *cluster;
    let hottest = subgraph.hottest_subset();
    let statement = &scheduler.scop.statements[hottest.statement];
    let ScheduleTree::ScheduleLoop(time, _) = unwindowed else { return Ok(Vec::new()) };
    let is_time = |legal: &&LegalDimension| legal.dimension == time.dimension && !legal.is_parallel;
    let Some(legal) = legal_dimensions.iter().find(is_time).filter(|_| !subgraph.is_split) else {
        return Ok(Vec::new());
    };
    let streams = |array_ref: &crate::ir::ArrayRef| {
        array_ref.subscripts.len() > 1
            && array_ref
                .subscripts
                .iter()
                .any(|item| item.is_linear() && item.has_dimension(legal.iteration_dimension))
    };
    let mut space: Vec<usize> =
        hottest.binding.free().filter(|dim| *dim != legal.iteration_dimension).collect();
    if space.is_empty()
        || space.len() > 3
        || statement.body.accesses().any(|(_, array_ref)| streams(array_ref))
    {
        return Ok(Vec::new());
    }
    space.sort_by_key(|dim| {
        std::cmp::Reverse(innermost_stride_cost(
            &scheduler.scop,
            hottest,
            *dim,
            SearchContext::Open,
        ))
    });
    let blocks =
        unwindowed.nodes().into_iter().filter(|node| matches!(node, ScheduleTree::Block(_)));
    let subgraph = &DependenceSubgraph {
        fused_statements: blocks.map(ScheduleTree::statements).collect(),
        ..subgraph.clone()
    };
    let mut skewed = Vec::new();
    for dim in &space {
        // An inner dimension that cannot be skewed stays whole.
        let Some(found) = subgraph.skewed(&scheduler.scop, *dim, &time.dimension)? else { break };
        skewed.push(found);
    }
    let Some((skew, _)) = skewed.first() else { return Ok(Vec::new()) };
    let (skew, point_bytes) =
        ((*skew).max(1) as f64, count_bytes_per_point(&scheduler.scop, subgraph));
    let capacity = scheduler.target.l2_bytes as f64 * 0.75 / point_bytes;
    let element =
        f64::from(statement.body.accesses().map(|(value, _)| value.ty.bytes()).max().unwrap_or(1));
    let (subset, whole) =
        (ROW_BYTES / element, &hottest.subdomain.trip_counts[space[space.len() - 1]]);
    let row = subset.min(whole.value());
    if whole.value() <= subset && !whole.is_assumed() && space.len() > 1 {
        skewed.truncate(space.len() - 1);
    }
    let (steps, sizes) = match space.len() {
        1 => (64.0, vec![scheduler.target.l1_bytes as f64 / 2.0 / point_bytes]),
        2 => ((capacity / row - ROWS as f64) / skew, vec![ROWS as f64, subset]),
        _ => {
            // Shorter rows are likely here. What is left is shared between the skew and the middle dimension.
            let side = (capacity / row.min(128.0)).sqrt();
            (side / 1.5 / skew, vec![2.0, side, subset])
        }
    };
    let mut headers = Vec::new();
    for (index, ((_, dimension), size)) in skewed.iter().zip(sizes).enumerate() {
        let size =
            scheduler.choose_tile_size(index + 1, size as i64, if size < 8.0 { 2 } else { 4 });
        headers.push(ScheduleLoop::new(
            scheduler.create_loop_variable(subgraph, dimension),
            dimension,
            size,
            LoopKind::TimeTile,
        ));
    }
    // The dimension that moves by a few rows goes innermost, so that each tile reuses the last one's.
    headers.rotate_left(1);
    let steps = scheduler.choose_tile_size(0, (steps as i64).clamp(2, 64), 1);
    headers.insert(
        0,
        ScheduleLoop::new(
            time.variable.derive("block"),
            &time.dimension,
            steps,
            LoopKind::TimeTile,
        ),
    );
    Ok(vec![
        headers
            .into_iter()
            .rfold(remove_fusion_loops(unwindowed.clone()), |body, header| header.around(body)),
    ])
}

/// The bytes that the subgraph's arrays hold for one point of the grid.
fn count_bytes_per_point(scop: &Scop, subgraph: &DependenceSubgraph) -> f64 {
    let accesses =
        subgraph.statements().into_iter().flat_map(|id| scop.statements[id].body.accesses());
    let mut arrays: Vec<_> =
        accesses.map(|(_, array_ref)| (array_ref.subscripts.len(), array_ref.array)).collect();
    arrays.sort_unstable();
    arrays.dedup();
    let rank = arrays.last().map_or(0, |last| last.0);
    let grids = arrays.iter().filter(|(current, _)| *current == rank);
    grids.map(|(_, array)| f64::from(scop.arrays[*array].element.bytes())).sum::<f64>().max(1.0)
}

/// A tile is small enough already.
fn remove_fusion_loops(tree: ScheduleTree) -> ScheduleTree {
    match tree {
        ScheduleTree::ScheduleLoop(ScheduleLoop { kind: LoopKind::Fusion, .. }, body) => {
            remove_fusion_loops(*body)
        }
        mut tree => {
            tree.children_mut()
                .into_iter()
                .for_each(|child| *child = remove_fusion_loops(child.clone()));
            tree
        }
    }
}
