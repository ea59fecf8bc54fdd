//! Estimates the cycles that a tree takes, from assumed loop lengths.
//!
//! The estimate only has to rank plans for one nest. It is the sum of the work of the blocks
//! ([`profile`]) and of the time to fetch what does not stay in the caches.

mod block;
mod cache_conflicts;
mod operations;
mod profitability;
mod runtime_work;
#[cfg(test)]
mod tests;
mod tile_sizes;
mod widened_block;

pub use operations::vector_width;
pub use profitability::build_profitability_check;
pub use runtime_work::build_work_comparison;
pub use tile_sizes::select_tile_sizes;

use std::collections::BTreeMap;

use crate::ir::{Affine, ArrayId, Scop, StmtId, Storage, Symbol, TripCount};
use crate::schedule::subgraph::DependenceSubgraph;
use crate::schedule::tree::{
    Leaf, LoopKind, RegisterTileDimension, ScheduleLoop, SchedulePath, ScheduleTree,
};
use crate::schedule::unroll_and_jam::CACHE_TILE_SIZE;
use crate::target::Target;
use block::BlockCost;

/// Cycles for a byte to come from the last-level cache, and further cycles for it to come from memory.
const BYTE_CYCLES: [f64; 2] = [0.05, 0.06];

const L2_BYTES_PER_CYCLE: f64 = 20.0;
/// The most of a shared last-level cache that one core counts on.
const OWN_L3_BYTES: u64 = 3 << 20;
/// Cycles to enter and leave a loop.
const LOOP_ENTRY: f64 = 8.0;
/// Cycles to copy one element to or from a buffer.
const COPY: f64 = 1.0;
/// From this trip count on, the remainder costs less than the model's error, and must not decide
/// between two tile sizes.
const LONG_LOOP: f64 = 500.0;

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub work: f64,
    /// The time to feed the first-level cache, which mostly overlaps the work.
    pub refills: f64,
    pub memory: f64,
}

impl Cost {
    pub fn total(self) -> f64 {
        self.work.max(self.refills) + 0.3 * self.work.min(self.refills) + self.memory
    }
}

/// The tile start of a dimension that stands for the lanes of LLVM's loop vectorizer.
const LEFT_TO_LLVM: &str = "left to LLVM";

impl RegisterTileDimension {
    fn is_left_to_llvm(&self) -> bool {
        self.tile_start.name() == LEFT_TO_LLVM
    }
}

/// A point on the way down a tree.
#[derive(Clone)]
struct CostContext<'t> {
    path: SchedulePath,
    /// The number of values that each axis of each statement takes from here down.
    trip_counts: BTreeMap<StmtId, Vec<TripCount>>,
    /// For statements that sit out most iterations of the enclosing loops, the share that they join.
    shares: BTreeMap<StmtId, f64>,
    lanes: Vec<&'t RegisterTileDimension>,
    innermost: Option<(&'t ScheduleLoop, TripCount)>,
    /// The loop around the innermost, if that is so short that its cache lines last until the next turn.
    revisited_by: Option<&'t ScheduleLoop>,
    /// Whether the tree stands for the source, whose invariant conditions lie outside the loops.
    is_source: bool,
    /// Whether blocks are measured by the instructions that lowering makes of them.
    widens_blocks: bool,
}

impl<'t> CostContext<'t> {
    fn new(subgraph: &DependenceSubgraph) -> Self {
        let mut extents: BTreeMap<StmtId, Vec<TripCount>> = BTreeMap::new();
        for subset in &subgraph.subsets {
            let own = extents
                .entry(subset.statement)
                .or_insert_with(|| vec![TripCount::exact(1); subset.subdomain.trip_counts.len()]);
            subset
                .binding
                .free()
                .for_each(|axis| own[axis] = own[axis].max(&subset.subdomain.trip_counts[axis]));
        }
        Self {
            path: subgraph.fixed.clone(),
            trip_counts: extents,
            shares: BTreeMap::new(),
            lanes: Vec::new(),
            innermost: None,
            revisited_by: None,
            is_source: false,
            widens_blocks: false,
        }
    }

    /// The place of the children of `tree`, and how often they run.
    fn inside(&self, model: CostModel, tree: &'t ScheduleTree) -> (Self, f64) {
        let mut inside = Self { path: self.path.inside(tree), ..self.clone() };
        let mut trips = 1.0f64;
        match tree {
            ScheduleTree::Filter(parts, _) => {
                for (id, part) in parts {
                    let own = inside.trip_counts.get_mut(id).into_iter().flatten();
                    own.zip(&part.trip_counts)
                        .for_each(|(extent, limit)| *extent = extent.min(limit));
                }
            }
            ScheduleTree::ScheduleLoop(header, body) => {
                let (mut still, mut count) = (Vec::new(), TripCount::estimated(1.0));
                for id in body.statements() {
                    let axis = self.path.binding(model.scop, id).pivot(&header.dimension[&id]);
                    if let Some((axis, extents)) = axis.zip(inside.trip_counts.get_mut(&id)) {
                        count = count.max(&extents[axis].scale(1.0 / header.step as f64));
                        extents[axis] = extents[axis].within_tile(header.step);
                    } else {
                        still.push(id);
                    }
                }
                trips = count.value();
                still.into_iter().for_each(|id| *inside.shares.entry(id).or_insert(1.0) /= trips);
                let is_short = self.lanes.is_empty() && trips <= CACHE_TILE_SIZE as f64;
                inside.revisited_by =
                    self.innermost.as_ref().filter(|_| is_short).map(|outer| outer.0);
                inside.innermost = Some((header, count));
            }
            ScheduleTree::RegisterTile(tile, _) => inside.lanes.extend(&tile.dimensions),
            _ => {}
        }
        (inside, trips)
    }

    fn share(&self, statement: StmtId) -> f64 {
        self.shares.get(&statement).copied().unwrap_or(1.0)
    }

    /// The number of values of a function of a statement.
    fn spread(&self, statement: StmtId, function: &Affine) -> f64 {
        let extents = &self.trip_counts[&statement];
        let reach = |axis: usize| {
            if function.has_dimension(axis) { extents[axis].value() - 1.0 } else { 0.0 }
        };
        let spread = 1.0 + (0..extents.len()).map(reach).sum::<f64>();
        // `i - 2 * floor(i / 2)` and its kin stay small, which shows in two far apart values.
        let value = |at: i64| {
            function
                .at(&vec![at.into(); extents.len()])
                .offset_from(&function.at(&vec![0.into(); extents.len()]))
        };
        let is_periodic = !function.is_linear() && value(720_720) == Some(0);
        if is_periodic { spread.min(2.0) } else { spread }
    }
}

/// Estimates the cost of schedules for one nest on one target.
#[derive(Clone, Copy)]
pub struct CostModel<'a> {
    pub scop: &'a Scop,
    pub target: &'a Target,
}

impl CostModel<'_> {
    pub fn estimate_cost(self, subgraph: &DependenceSubgraph, tree: &ScheduleTree) -> Cost {
        self.cost_from(CostContext::new(subgraph), tree)
    }

    pub fn estimate_source_cost(self, subgraph: &DependenceSubgraph, tree: &ScheduleTree) -> Cost {
        let model = Self { target: self.target.source_target(), ..self };
        model.cost_from(CostContext { is_source: true, ..CostContext::new(subgraph) }, tree)
    }

    /// The cost of a tree whose lanes follow one loop, for bodies of any length.
    pub fn estimate_widened_cost(self, subgraph: &DependenceSubgraph, tree: &ScheduleTree) -> Cost {
        self.cost_from(CostContext { widens_blocks: true, ..CostContext::new(subgraph) }, tree)
    }

    fn cost_from(self, place: CostContext, tree: &ScheduleTree) -> Cost {
        let caches = [self.target.l2_bytes, self.target.l3_bytes.min(OWN_L3_BYTES)];
        let levels = caches.into_iter().zip(BYTE_CYCLES);
        let memory =
            levels.map(|(size, cycles)| cycles * self.traffic(tree, &place, size as f64)).sum();
        let refills = self.traffic(tree, &place, self.target.l1_bytes as f64) / L2_BYTES_PER_CYCLE;
        Cost { work: self.work(tree, &place), refills, memory }
    }

    fn work(self, tree: &ScheduleTree, place: &CostContext) -> f64 {
        let (inside, trips) = place.inside(self, tree);
        let own = match tree {
            ScheduleTree::Block(leaves) => {
                let share =
                    leaves.iter().map(|leaf| place.share(leaf.statement)).fold(0.0, f64::max);
                share * self.block_work(leaves, place)
            }
            ScheduleTree::ScheduleLoop(..) => LOOP_ENTRY,
            ScheduleTree::LocalBuffer(stage, _) => {
                let user = &stage.users[0];
                let cells: f64 =
                    user.key.iter().map(|key| place.spread(user.statement, key)).product();
                cells * COPY * if stage.copy_out.is_some() { 2.0 } else { 1.0 }
            }
            _ => 0.0,
        };
        let children: f64 = tree.children().iter().map(|child| self.work(child, &inside)).sum();
        own + trips * children
    }

    fn block_work(self, leaves: &[Leaf], place: &CostContext) -> f64 {
        let estimate_cycles = |lanes: &[&RegisterTileDimension]| match place.widens_blocks {
            true => self.estimate_widened_block(leaves, place, lanes),
            false => BlockCost::new(self, leaves, place, lanes).cycles(lanes, place),
        };
        let as_planned = estimate_cycles(&place.lanes);
        // LLVM vectorizes an innermost loop where it can, and leaves a scalar remainder.
        let Some((header, trips)) = &place.innermost else { return as_planned };
        let is_vectorizable = matches!(header.kind, LoopKind::Vectorizable | LoopKind::Independent);
        if !is_vectorizable || place.lanes.iter().any(|lane| lane.width > 1) {
            return as_planned;
        }
        let widths = leaves.iter().map(|leaf| {
            vector_width(&place.path.bind(self.scop, leaf), header.variable, self.target)
        });
        let width = widths.min().unwrap_or(1);
        let vector = RegisterTileDimension {
            tile_start: Symbol::new(LEFT_TO_LLVM),
            ..crate::schedule::search::create_tile_dimension(
                &header.dimension,
                header.variable,
                width.into(),
                width,
            )
        };
        let lanes = [place.lanes.as_slice(), &[&vector]].concat();
        let vectorized = estimate_cycles(&lanes) / f64::from(width);
        let scalar_share = left_over(trips, width.into()) / trips.value();
        as_planned.min(vectorized + scalar_share * as_planned)
    }

    /// The bytes that running `tree` once brings into a cache of this size.
    fn traffic(self, tree: &ScheduleTree, place: &CostContext, size: f64) -> f64 {
        let (inside, trips) = place.inside(self, tree);
        let fits = self.footprint(tree, &inside, &inside) <= size;
        if fits || tree.children().is_empty() {
            // Fusion contracts the temporaries to one block.
            let is_fusion = matches!(
                tree,
                ScheduleTree::ScheduleLoop(ScheduleLoop { kind: LoopKind::Fusion, .. }, _)
            );
            let place = if matches!(tree, ScheduleTree::Filter(..)) { &inside } else { place };
            return self.footprint(tree, place, if is_fusion { &inside } else { place });
        }
        trips * tree.children().iter().map(|child| self.traffic(child, &inside, size)).sum::<f64>()
    }

    fn footprint(
        self,
        tree: &ScheduleTree,
        arrays_at: &CostContext,
        temporaries_at: &CostContext,
    ) -> f64 {
        const LINE: f64 = 64.0;
        let mut arrays: BTreeMap<ArrayId, f64> = BTreeMap::new();
        for id in tree.statements() {
            for (value, cell) in self.scop.statements[id].body.accesses() {
                let place = if !std::ptr::eq(arrays_at, temporaries_at)
                    && tree.owns_temporary(self.scop, cell.array)
                {
                    temporaries_at
                } else {
                    arrays_at
                };
                // Cells that lie close together share lines, as the fields of a struct do.
                let dimensions =
                    cell.subscripts.iter().zip(&self.scop.arrays[cell.array].dimensions);
                let (mut row, mut rows) = (f64::from(value.ty.bytes()), 1.0);
                for (place_from_end, (subscript, dimension)) in dimensions.rev().enumerate() {
                    let spread = place.spread(id, subscript);
                    // The stride of a row table is that of its pointers, not of the rows.
                    let is_row_table = place_from_end + 1 == cell.subscripts.len()
                        && matches!(self.scop.arrays[cell.array].storage, Storage::Rows { .. });
                    match dimension.stride.as_constant().map(|stride| stride.abs() as f64) {
                        _ if is_row_table => rows *= spread,
                        Some(stride) if stride <= LINE => row = row.max(spread * stride),
                        None if place_from_end == 0 => row *= spread,
                        _ => rows *= spread,
                    }
                }
                let bytes = arrays.entry(cell.array).or_default();
                *bytes = bytes.max(place.share(id) * row.max(LINE) * rows);
            }
        }
        arrays.values().sum()
    }
}

/// The share of an axis that is left over after whole sets of lanes, and what that costs.
fn edge_factor(lane: &RegisterTileDimension, is_padded: bool, extent: &TripCount) -> f64 {
    let (size, width) = (lane.size as f64, f64::from(lane.width));
    let left = left_over(extent, size);
    let extra = match is_padded {
        true => {
            if left > 0.0 {
                size - left
            } else {
                0.0
            }
        }
        // One vector at a time, and then one lane.
        false if lane.has_vector_remainder() => {
            left * size / width + left_over(extent, width) * size / 2.0
        }
        false => left * width,
    };
    1.0 + extra / extent.value()
}

/// The iterations that remain after whole tiles of `size`: on average, unless the loop is known to be short.
fn left_over(extent: &TripCount, size: f64) -> f64 {
    let is_average = extent.is_assumed() || extent.value() >= LONG_LOOP;
    if is_average { (size - 1.0) / 2.0 } else { extent.value() % size }
}
