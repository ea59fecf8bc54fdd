//! The run-time tests that keep small problems on the original code.

use std::collections::BTreeSet;

use isl_sys::{Result, Set};

use super::cache_conflicts::build_stride_conditions;
use super::operations::estimate_arithmetic_cycles;
use super::{Cost, CostModel};
use crate::ir::{Affine, Expr, ExprOp, Range, StmtId, TripCount};
use crate::schedule::index_set_splitting::tied_by_bounds;
use crate::schedule::interchange::innermost_stride_cost;
use crate::schedule::search::SearchContext;
use crate::schedule::subgraph::{DependenceSubgraph, StatementSubset};
use crate::schedule::tree::{
    LoopKind, RegisterTile, RegisterTileDimension, Remainder, ScheduleDimension, ScheduleTree,
    Subdomain,
};

/// Cycles that the run-time checks and the remainders cost, without and with buffers.
const OVERHEAD: [f64; 2] = [1500.0, 4500.0];
/// Small data is in the cache and short chains overlap, so the source takes at most this many cycles
/// for each instance, or those of its arithmetic, and a plan must save at least the other number to
/// count on anything.
const SOURCE_CYCLES: f64 = 1.5;
const MIN_SAVING: f64 = 0.15;
/// A source that takes fewer cycles for each instance is vector code.
const VECTORIZED: f64 = 1.2;
/// The shortest loop that is worth moving innermost.
const MIN_ROW_LENGTH: f64 = 16.0;
/// In the cache, the bounds of time tiles cost too much for rows shorter than this.
const TILED_ROW: f64 = 128.0;
/// Second-level caches that make up a good part of the last level.
const L2_CACHES_PER_L3: f64 = 16.0;
/// Rows whose length is a multiple of this evict each other from the cache.
const CONFLICTING_ROW_LENGTH: i64 = 64;
/// In a smaller triangle, the remainders of its subsets take most of the time.
const MIN_SPLIT: f64 = 40.0;
const MIN_PASSES: f64 = 6.0;
/// With fewer time steps, a time tile reuses too little to pay for its bounds.
const MIN_TIME_STEPS: f64 = 2.0;
/// A transposing tile sweeps the rows once for each tile of columns. Rows of fewer tiles stay in
/// the first-level cache in the source, and the partial tile's sweep is a large share of the time.
const MIN_COLUMN_TILES: f64 = 3.0;
/// A tile that is never full needs sums this long, and this many times the minimum work.
const THIN_DEPTH: f64 = 48.0;
const THIN_WORK: f64 = 4.0;
/// Cycles to pack an element that a mostly empty tile reuses.
const THIN_PACKING: f64 = 1.5;
/// Extents count up to what keeps their product within this many bits.
const VOLUME_BITS: usize = 60;

/// What a plan saves, and the minimum number of instances that makes up for its overhead.
struct Gain {
    /// Cycles for each instance, of the plan and of the source.
    cycles: [f64; 2],
    least_work: f64,
}

/// Two conditions. The first takes a few instructions and turns tiny calls away. The second asks
/// each of the hottest statements to fill its register tile and to do enough work; if the plan saves only
/// memory traffic, its data must also be large.
pub fn build_profitability_check(
    model: CostModel,
    subgraph: &DependenceSubgraph,
    tree: &ScheduleTree,
    cost: Cost,
    source: Cost,
) -> Result<Vec<Expr>> {
    let has_buffers = !model.scop.temporaries.is_empty()
        || tree.nodes().iter().any(|node| matches!(node, ScheduleTree::LocalBuffer(..)));
    let instances: f64 = subgraph.subsets.iter().map(StatementSubset::instance_count).sum();
    let hottest_body = &model.scop.statements[subgraph.hottest_subset().statement].body;
    let source_cycles = SOURCE_CYCLES.max(estimate_arithmetic_cycles(hottest_body, model.target));
    let saving = (source.work / instances).min(source_cycles)
        * (1.0 - (2.0 * cost.work / source.work).min(1.0));
    let gain = Gain {
        cycles: [cost.work / instances, source.work / instances],
        least_work: OVERHEAD[usize::from(has_buffers)] / saving.max(MIN_SAVING),
    };
    let (mut quick, mut conditions) = (None, BTreeSet::new());
    for subset in subgraph
        .subsets
        .iter()
        .filter(|subset| 2.0 * subset.instance_count() > subgraph.hottest_subset().instance_count())
    {
        let statement = &model.scop.statements[subset.statement];
        let mut extents = compute_extents(model, &statement.domain)?;
        quick.get_or_insert_with(|| build_quick_check(gain.least_work, &extents));
        let mut tree = tree;
        if let Some((part, inside)) = find_interior(tree, subset.statement) {
            if 2.0 * part.trip_counts.iter().map(TripCount::value).product::<f64>()
                < subset.instance_count()
            {
                continue;
            }
            // The boundaries have to be as thin as the plan takes them to be.
            let inner = compute_extents(model, &part.instances)?;
            let pairs =
                extents.into_iter().zip(&inner).filter(|(whole, current)| whole != *current);
            conditions.extend(pairs.map(|(whole, current)| {
                whole.apply(ExprOp::Le, current.clone().apply(ExprOp::Mul, 2))
            }));
            (extents, tree) = (inner, inside);
        }
        conditions.insert(build_at_least(gain.least_work, build_volume(extents.iter())));
        let array_refs = statement.body.accesses().map(|(value, array_ref)| {
            let current = extents.iter().enumerate().filter(|(dim, _)| {
                array_ref
                    .subscripts
                    .iter()
                    .any(|item| item.coefficient(&Expr::Dimension(*dim)).is_some_and(|by| by != 0))
            });
            (current.map(|(_, extent)| extent).collect::<Vec<_>>(), value.ty.bytes())
        });
        if let Some((current, bytes)) = array_refs.max_by_key(|(current, _)| current.len()) {
            let exceeds_cache = |times: f64| {
                build_at_least(
                    times * model.target.l2_bytes as f64 / f64::from(bytes),
                    build_volume(current.iter().copied()),
                )
            };
            if cost.work > 0.8 * source.work {
                conditions.insert(exceeds_cache(estimate_cache_multiple(model, subset)));
            }
            if has_only_cache_tiles(tree) {
                let clashes = current.iter().fold(Expr::FALSE, |any, &row| {
                    let whole = row
                        .clone()
                        .apply(ExprOp::FloorDiv, CONFLICTING_ROW_LENGTH)
                        .apply(ExprOp::Mul, CONFLICTING_ROW_LENGTH);
                    any.apply(ExprOp::Or, whole.apply(ExprOp::Eq, row.clone()))
                });
                conditions.insert(clashes.apply(ExprOp::Or, exceeds_cache(L2_CACHES_PER_L3)));
            }
            let is_time_tiled = tree.loops().any(|header| header.kind == LoopKind::TimeTile);
            if let Some(row) =
                current.last().filter(|_| is_time_tiled && cost.work > 0.5 * source.work)
            {
                conditions.insert(
                    build_at_least(TILED_ROW, (*row).clone()).apply(ExprOp::Or, exceeds_cache(4.0)),
                );
            }
        }
        conditions.extend(build_tile_conditions(model, subset, tree, &extents, &gain)?);
    }
    Ok(quick.into_iter().chain([Expr::all(conditions)]).collect())
}

/// How many second-level caches an array must fill before less traffic is a gain. Code that runs along
/// rows in the widest vectors waits for that cache too, and narrow code only for memory.
fn estimate_cache_multiple(model: CostModel, subset: &StatementSubset) -> f64 {
    let body = &model.scop.statements[subset.statement].body;
    let is_row = |dim: usize| {
        body.accesses().any(|(_, array_ref)| array_ref.has_dimension(dim))
            && innermost_stride_cost(model.scop, subset, dim, SearchContext::Open) == 0
    };
    let is_wide = body.accesses().all(|(value, _)| value.ty.bytes() >= 4);
    match subset.binding.free().any(is_row) {
        true if is_wide && model.target.vector_fills_cache_line() => 0.25,
        true if model.target.vector_bytes > 16 => L2_CACHES_PER_L3 / 2.0,
        _ => L2_CACHES_PER_L3,
    }
}

pub(super) fn compute_extents(model: CostModel, instances: &Set) -> Result<Vec<Expr>> {
    let extent = |dim| {
        Ok(Range::of_values(instances, &Affine::dimension(dim), &model.scop.context)?.length())
    };
    (0..crate::ir::sets::rank(instances)?).map(extent).collect()
}

/// What the tiles around the subset ask of its dimensions.
fn build_tile_conditions(
    model: CostModel,
    subset: &StatementSubset,
    tree: &ScheduleTree,
    extents: &[Expr],
    gain: &Gain,
) -> Result<Vec<Expr>> {
    let mut found = Vec::new();
    let reaches = |dim: usize, min: f64| build_at_least(min, extents[dim].clone());
    let dim_of =
        |dimension: &ScheduleDimension| subset.binding.pivot(&dimension[&subset.statement]);
    let statement = &model.scop.statements[subset.statement];
    let sums = || subset.binding.free().filter(|dim| statement.accumulates_along(*dim));
    // Copies of whole arrays need several passes to amortize.
    let has_copies = model.scop.temporaries.iter().any(|item| item.private_in.is_empty());
    found.extend(sums().filter(|_| has_copies).map(|dim| reaches(dim, MIN_PASSES)));
    let source_innermost =
        statement.loops.last().and_then(|(_, iterator)| subset.binding.pivot(iterator));
    found.extend(build_stride_conditions(model, subset, tree, gain.cycles[1]));
    for node in
        tree.nodes().into_iter().filter(|node| node.statements().contains(&subset.statement))
    {
        match node {
            ScheduleTree::RegisterTile(
                RegisterTile { dimensions: tile_dims, remainder: edge },
                body,
            ) => {
                let holds = |tile_dim: &RegisterTileDimension, min: f64| {
                    dim_of(&tile_dim.dimension).map_or(Expr::TRUE, |dim| reaches(dim, min))
                };
                let is_full =
                    |tile_dim: &RegisterTileDimension| holds(tile_dim, tile_dim.size as f64);
                let is_thin = |tile_dim: &RegisterTileDimension| {
                    holds(tile_dim, gain.compute_min_tile_occupancy(tile_dim))
                };
                let all_full = Expr::all(tile_dims.iter().map(is_full));
                found.push(match (tile_dims.as_slice(), edge) {
                    // The remainder is padded, so one tile dimension may be mostly empty.
                    ([a, b], Remainder::Separate(_)) => {
                        let depth: Vec<_> = sums().map(|dim| &extents[dim]).collect();
                        let is_deep = build_at_least(THIN_DEPTH, build_volume(depth.into_iter()));
                        let work = THIN_WORK * gain.least_work;
                        let one_full = is_full(a).apply(ExprOp::Or, is_full(b));
                        let is_large = build_at_least(work, build_volume(extents.iter()));
                        let thin = [is_deep, is_large, one_full, is_thin(a), is_thin(b)];
                        all_full.apply(ExprOp::Or, Expr::all(thin))
                    }
                    ([only], Remainder::Separate(_)) if only.width > 1 => {
                        holds(only, 2.0 * f64::from(only.width))
                    }
                    ([columns, rows], Remainder::ScalarLoops)
                        if columns.width == 1
                            && rows.width > 1
                            && matches!(**body, ScheduleTree::Block(_))
                            && dim_of(&columns.dimension) == source_innermost =>
                    {
                        let min_columns = MIN_COLUMN_TILES * columns.size as f64;
                        holds(columns, min_columns).apply(ExprOp::And, is_full(rows))
                    }
                    _ => all_full,
                });
            }
            ScheduleTree::ScheduleLoop(header, _) if header.kind == LoopKind::TimeTile => {
                // The other loops of the band are skewed by the time step.
                let time = statement.loops.first().and_then(|(_, time)| subset.binding.pivot(time));
                let time = time.filter(|time| dim_of(&header.dimension) == Some(*time));
                found.extend(time.map(|time| reaches(time, MIN_TIME_STEPS)));
            }
            // Up to one block, all is diagonal, which gains only with a dimension left whole
            // and against scalar code.
            ScheduleTree::ScheduleLoop(header, _) if header.kind == LoopKind::Split => {
                let Some(dim) = dim_of(&header.dimension) else { continue };
                let tied = tied_by_bounds(subset, dim)?;
                let needs_blocks = tied.len() + 1 == subset.binding.free().count()
                    || has_copies
                    || gain.cycles[1] < VECTORIZED;
                let min = match needs_blocks {
                    true => (1.4 * header.step as f64).max(2.0 * MIN_SPLIT),
                    false => MIN_SPLIT,
                };
                found.push(reaches(tied.first().copied().unwrap_or(dim), min));
            }
            ScheduleTree::ScheduleLoop(header, body)
                if matches!(header.kind, LoopKind::Independent | LoopKind::Vectorizable)
                    && matches!(**body, ScheduleTree::Block(_)) =>
            {
                let moved = dim_of(&header.dimension).filter(|dim| Some(*dim) != source_innermost);
                found.extend(moved.map(|dim| reaches(dim, MIN_ROW_LENGTH)));
            }
            _ => {}
        }
    }
    Ok(found)
}

impl Gain {
    /// The minimum number of occupied positions for which a padded tile still clearly wins.
    fn compute_min_tile_occupancy(&self, tile_dim: &RegisterTileDimension) -> f64 {
        let ([planned, source], size) = (self.cycles, tile_dim.size as f64);
        ((planned * size + THIN_PACKING) / (0.7 * source)).ceil().min(size)
    }
}

/// Whether all that the plan does is to walk across rows in 2-D cache tiles.
fn has_only_cache_tiles(tree: &ScheduleTree) -> bool {
    tree.loops().any(|header| header.kind == LoopKind::CacheTile)
        && tree
            .loops()
            .all(|header| matches!(header.kind, LoopKind::CacheTile | LoopKind::Independent))
}

/// The statement's first part, and its tree, where the plan has set boundaries apart.
fn find_interior(tree: &ScheduleTree, statement: StmtId) -> Option<(&Subdomain, &ScheduleTree)> {
    match tree {
        ScheduleTree::ScheduleLoop(header, _)
            if matches!(header.kind, LoopKind::Split | LoopKind::Wavefront) =>
        {
            None
        }
        // The parts of a split by single steps move with its variable.
        ScheduleTree::ScheduleLoop(_, body) if matches!(**body, ScheduleTree::Filter(..)) => None,
        ScheduleTree::Filter(parts, body) if parts.contains_key(&statement) => {
            Some((&parts[&statement], body))
        }
        _ => tree.children().iter().find_map(|child| find_interior(child, statement)),
    }
}

fn build_at_least(min: f64, value: Expr) -> Expr {
    Expr::from(min as i64).apply(ExprOp::Le, value)
}

fn build_volume<'a>(extents: impl ExactSizeIterator<Item = &'a Expr>) -> Expr {
    let cap = 1i64 << (VOLUME_BITS / extents.len().max(2));
    extents.fold(1.into(), |all: Expr, item| {
        all.apply(ExprOp::Mul, item.clone().apply(ExprOp::Min, cap))
    })
}

/// A product cannot exceed the power of its factors' mean, so their sum tells if it is too small.
fn build_quick_check(min: f64, extents: &[Expr]) -> Expr {
    let known: f64 =
        extents.iter().filter_map(Expr::as_constant).map(|item| item.max(1) as f64).product();
    let unknown: Vec<&Expr> = extents.iter().filter(|item| item.as_constant().is_none()).collect();
    let count = unknown.len() as f64;
    let sum = unknown.into_iter().fold(Affine::default(), |sum, item| sum + item);
    let min = (count * (min / known).powf(1.0 / count.max(1.0))) as i64;
    Expr::from(min - sum.constant).apply(ExprOp::Le, sum.without_constant().to_expr())
}
