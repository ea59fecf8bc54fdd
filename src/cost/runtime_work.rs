//! The work of a schedule tree as an expression in the trip counts, for the profitability check.
//!
//! Plans are ranked at assumed trip counts, where padding, packing and the loads and stores around
//! an innermost loop hardly count. At a thin or shallow shape they take most of the time.

use std::collections::BTreeMap;

use isl_sys::Result;

use super::profitability::compute_extents;
use super::{Cost, CostContext, CostModel, LOOP_ENTRY};
use crate::ir::{Affine, Expr, ExprOp, StmtId, TripCount};
use crate::schedule::subgraph::DependenceSubgraph;
use crate::schedule::tree::{Leaf, LocalBuffer, LoopKind, ScheduleDimension, ScheduleTree};

/// Expressions count work in this fraction of a cycle.
const UNITS_PER_CYCLE: f64 = 64.0;
/// Trip counts saturate so that their product has at most this many bits.
const VOLUME_BITS: usize = 42;
/// Cycles to copy one element to or from a buffer, while its source is in the cache.
const PACKING_CYCLES: f64 = 0.6;
/// The fraction of a loop's entry and exit that does not overlap the neighboring iterations.
const EXPOSED_ENTRY_FRACTION: f64 = 0.5;
/// The most by which waiting for the second-level cache is assumed to slow the source.
const MAX_REFILL_FACTOR: f64 = 1.5;

/// The condition that the plan `tree` does less work than `source_tree` at the actual trip counts.
/// True for a plan that packs nothing, saves only memory traffic, or has non-rectangular tiles.
pub fn build_work_comparison(
    model: CostModel,
    subgraph: &DependenceSubgraph,
    (tree, cost): (&ScheduleTree, Cost),
    (source_tree, source_cost): (&ScheduleTree, Cost),
) -> Result<Expr> {
    let nodes = tree.nodes();
    let is_packed = nodes.iter().any(|node| matches!(node, ScheduleTree::LocalBuffer(..)));
    if !is_packed || cost.work > 0.8 * source_cost.work || !nodes.into_iter().all(is_rectangular) {
        return Ok(Expr::TRUE);
    }
    let ranks = subgraph.statements().into_iter().map(|id| model.scop.statements[id].rank());
    let limit = 1i64 << (VOLUME_BITS / ranks.fold(2, usize::max));
    let mut extents = BTreeMap::new();
    for id in subgraph.statements() {
        let saturate = |extent: Expr| extent.apply(ExprOp::Max, 0).apply(ExprOp::Min, limit);
        let unbounded = compute_extents(model, &model.scop.statements[id].domain)?;
        extents.insert(id, unbounded.into_iter().map(saturate).collect());
    }
    let builder = WorkBuilder { model, subgraph, extents: &extents, scale: UNITS_PER_CYCLE };
    let refill_factor = Cost { memory: 0.0, ..source_cost }.total() / source_cost.work;
    let source_builder =
        WorkBuilder { scale: UNITS_PER_CYCLE * refill_factor.min(MAX_REFILL_FACTOR), ..builder };
    let context = CostContext::new(subgraph);
    let source_context = CostContext { is_source: true, ..context.clone() };
    let source_work = source_builder.build_work(source_tree, &source_context);
    Ok(builder.build_work(tree, &context).apply(ExprOp::Le, source_work))
}

/// Whether the node keeps the trip counts of each statement's dimensions independent.
fn is_rectangular(node: &ScheduleTree) -> bool {
    match node {
        ScheduleTree::Filter(..) => false,
        ScheduleTree::ScheduleLoop(header, _) => {
            !matches!(header.kind, LoopKind::TimeTile | LoopKind::Split | LoopKind::Wavefront)
        }
        _ => true,
    }
}

#[derive(Clone, Copy)]
struct WorkBuilder<'a> {
    model: CostModel<'a>,
    subgraph: &'a DependenceSubgraph,
    /// The trip count of each dimension of each statement.
    extents: &'a BTreeMap<StmtId, Vec<Expr>>,
    /// The value of one cycle in the result.
    scale: f64,
}

impl WorkBuilder<'_> {
    fn build_work(self, tree: &ScheduleTree, context: &CostContext) -> Expr {
        let node_work = match tree {
            ScheduleTree::Block(leaves) => self.build_block_work(leaves, context),
            ScheduleTree::LocalBuffer(buffer, _) => self.build_packing_work(buffer),
            _ => 0.into(),
        };
        let (inner_context, _) = context.inside(self.model, tree);
        let children = tree.children().iter().map(|child| self.build_work(child, &inner_context));
        children.fold(node_work, |sum, work| sum.apply(ExprOp::Add, work))
    }

    /// A partial register tile costs as much as a full one.
    fn build_block_work(self, leaves: &[Leaf], context: &CostContext) -> Expr {
        let statements = leaves.iter().map(|leaf| leaf.statement);
        let Some(id) = statements.max_by_key(|id| self.extents[id].len()) else { return 0.into() };
        let mut counts = self.extents[&id].clone();
        for tile_dim in &context.lanes {
            if let Some(index) = self.find_dimension(id, &tile_dim.dimension) {
                let padded = counts[index].clone().apply(ExprOp::Add, tile_dim.size - 1);
                counts[index] = padded.apply(ExprOp::FloorDiv, tile_dim.size);
            }
        }
        let cycles = self.model.block_work(leaves, context);
        let mut work = self.scale_cycles(cycles);
        if let Some((header, _)) = context.innermost
            && let Some(index) = self.find_dimension(id, &header.dimension)
        {
            let innermost = Some((header, TripCount::exact(1)));
            let single =
                self.model.block_work(leaves, &CostContext { innermost, ..context.clone() });
            let entry = EXPOSED_ENTRY_FRACTION * (LOOP_ENTRY + (single - cycles).max(0.0));
            work = counts.remove(index).apply(ExprOp::Mul, work);
            work = work.apply(ExprOp::Add, self.scale_cycles(entry));
        }
        counts.into_iter().fold(work, |product, count| product.apply(ExprOp::Mul, count))
    }

    fn build_packing_work(self, buffer: &LocalBuffer) -> Expr {
        let user = &buffer.users[0];
        let copy_count = if buffer.copy_out.is_some() { 2.0 } else { 1.0 };
        let extents = self.extents[&user.statement].iter().enumerate();
        // Of the dimensions that a key combines, as in a sliding window, one is long.
        let key_extent = |key: &Affine| {
            let used = extents.clone().filter(|(index, _)| key.has_dimension(*index));
            let used = used.map(|(_, extent)| extent.clone());
            used.reduce(|a, b| a.apply(ExprOp::Max, b))
        };
        let element_work = self.scale_cycles(PACKING_CYCLES * copy_count);
        let key_extents = user.key.iter().filter_map(key_extent);
        key_extents.fold(element_work, |product, extent| product.apply(ExprOp::Mul, extent))
    }

    /// The dimension of `statement` that a schedule dimension follows.
    fn find_dimension(self, statement: StmtId, dimension: &ScheduleDimension) -> Option<usize> {
        let subset = self.subgraph.subsets.iter().find(|subset| subset.statement == statement)?;
        subset.binding.pivot(dimension.get(&statement)?)
    }

    fn scale_cycles(self, cycles: f64) -> Expr {
        ((cycles * self.scale).round() as i64).into()
    }
}
