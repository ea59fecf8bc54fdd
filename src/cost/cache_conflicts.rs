//! Run-time conditions against row strides at which the rows of a register tile share cache sets.
//!
//! A tile that advances along many rows at once uses a part of a cache line of each in one step.
//! If more of those lines map to one set than it has ways, each is evicted before its next use.

use std::collections::BTreeMap;

use super::CostModel;
use crate::ir::{ArrayRef, Expr, ExprOp, Storage, Stride};
use crate::schedule::subgraph::StatementSubset;
use crate::schedule::tree::{RegisterTileDimension, ScheduleTree};

/// Addresses at this distance share a set of the first-level cache.
const SET_PERIOD_BYTES: i64 = 4096;
/// The fewest ways of a first-level cache on the usual targets.
const CACHE_WAYS: i64 = 8;
/// Cycles for each instance that a tile takes if its rows fill their sets, and if they exceed them.
const FULL_SET_CYCLES: f64 = 2.0;
const OVERFULL_SET_CYCLES: f64 = 12.0;

/// Conditions on the strides of the rows that the register tiles of `tree` store to in `subset`.
/// Rows that are only loaded from are cheap enough to fetch again. `source_cycles` is the source's
/// work for each instance.
pub fn build_stride_conditions(
    model: CostModel,
    subset: &StatementSubset,
    tree: &ScheduleTree,
    source_cycles: f64,
) -> Vec<Expr> {
    let min_lines_per_set = match source_cycles {
        ..FULL_SET_CYCLES => CACHE_WAYS,
        ..OVERFULL_SET_CYCLES => 2 * CACHE_WAYS,
        _ => return Vec::new(),
    };
    let mut conditions = Vec::new();
    for node in tree.nodes() {
        let ScheduleTree::RegisterTile(tile, body) = node else { continue };
        let leaves = body.leaves().filter(|leaf| leaf.statement == subset.statement);
        let accesses: Vec<_> = leaves.flat_map(|leaf| leaf.body.accesses()).collect();
        let dimensions = body.loops().filter_map(|header| header.dimension.get(&subset.statement));
        let Some(inner) = dimensions.last().and_then(|last| subset.binding.pivot(last)) else {
            continue;
        };
        for tile_dim in tile.dimensions.iter().filter(|tile_dim| tile_dim.width > 1) {
            // The row stride of each array, and whether it is stored to.
            let mut streams = BTreeMap::new();
            for (instruction, element) in &accesses {
                if let Some(stride) = find_row_stride(model, subset, element, tile_dim, inner) {
                    streams.entry(element.array).or_insert((stride, false)).1 |=
                        instruction.is_store();
                }
            }
            // With a stride of `SET_PERIOD_BYTES / n`, the rows spread over `n` sets.
            let row_count = tile_dim.size * streams.len() as i64;
            let overfull_set_count = row_count / min_lines_per_set;
            let Some(shift) = overfull_set_count.checked_ilog2() else { continue };
            let stored = streams.into_values().filter(|(_, is_stored)| *is_stored);
            conditions
                .extend(stored.map(|(stride, _)| {
                    is_not_multiple(stride, (SET_PERIOD_BYTES >> shift).max(1))
                }));
        }
    }
    conditions
}

/// The bytes between the rows of `element` in neighboring lanes, if the dimension `inner` advances
/// along those rows.
fn find_row_stride(
    model: CostModel,
    subset: &StatementSubset,
    element: &ArrayRef,
    tile_dim: &RegisterTileDimension,
    inner: usize,
) -> Option<Expr> {
    let array = &model.scop.arrays[element.array];
    let is_along_row =
        matches!(array.stride(element, &Expr::Dimension(inner)), Stride::Bytes(-16..=-1 | 1..=16));
    if !is_along_row || !matches!(array.storage, Storage::Strided { .. }) {
        return None;
    }
    let row = Expr::Dimension(subset.binding.pivot(tile_dim.dimension.get(&subset.statement)?)?);
    let mut terms = element.subscripts.iter().zip(&array.dimensions);
    let stride = terms.try_fold(Expr::from(0), |sum, (subscript, dimension)| {
        Some(sum.add_multiple(dimension.stride.clone(), subscript.coefficient(&row)?))
    })?;
    stride.as_constant().is_none_or(|bytes| bytes.abs() >= 64).then_some(stride)
}

fn is_not_multiple(value: Expr, divisor: i64) -> Expr {
    let rounded = value.clone().apply(ExprOp::FloorDiv, divisor).apply(ExprOp::Mul, divisor);
    rounded.apply(ExprOp::Add, 1).apply(ExprOp::Le, value)
}
