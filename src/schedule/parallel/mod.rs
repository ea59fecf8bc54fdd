//! Shares a finished tree among threads, in chunks or in [`waves`].
//!
//! *Chunks* cut a subtree along a dimension in which no dependence moves. Each thread takes an equal
//! one, or they take shrinking ones in turn, so that a triangle balances. A chunk keeps the subtree's
//! own loops and buffers, and may lie inside a buffer that all share:
//!
//! ```text
//! for a block of i, for a block of k:   pack the operands of i     (in chunks; all threads read it)
//!   for a chunk of j:                   pack the operands of j     (each thread for itself)
//!     run the tiles
//! ```

#[cfg(test)]
pub mod tests;
mod wavefront;

use isl_sys::{Result, Set};

use super::index_set_splitting::{one_iteration, tied_by_bounds};
use super::search::SearchContext;
use super::subgraph::DependenceSubgraph;
use super::tree::{
    Chunking, LocalBuffer, LoopKind, ParallelThreshold, ScheduleDimension, ScheduleLoop,
    ScheduleTree,
};
use super::{Instances, Plan, Scheduler};
use crate::analysis::dependences::restrict_pairs;
use crate::cost::Cost;
use crate::ir::{Affine, Expr, ExprOp, Opcode, Operation, Range, Storage, Symbol, sets};
use crate::ir::{Scop, TripCount};
use crate::schedule::interchange::innermost_stride_cost;
use crate::schedule::parallel::wavefront::waves;

/// The number of threads that the estimates assume, and how much they speed up memory traffic.
const THREADS: f64 = 4.0;
const MEMORY_THREADS: f64 = 2.0;
/// Cycles to start and join the threads, and for one of them to take a chunk.
const FORK_CYCLES: f64 = 15_000.0;
const DISPATCH_CYCLES: f64 = 100.0;
/// Cycles to pack one element, which is seldom in a near cache.
const PACK_CYCLES: f64 = 3.0;
/// Work of fewer cycles stays on one thread.
const MIN_CYCLES: f64 = 60_000.0;
/// The widest chunk over the narrowest, where they shrink and where they are even.
const SHRINKING_CHUNK_RATIO: i64 = 32;
const EVEN_CHUNK_RATIO: i64 = 1 << 16;
/// The elements of a row that must be read contiguously for half the memory's speed.
const PREFETCHED_ELEMENTS: f64 = 128.0;
/// With fewer elements of each row, neighboring chunks would fight over cache lines.
const MIN_CHUNK_ELEMENTS: f64 = 32.0;

/// A tree and the time that it takes.
type Timed = (f64, ScheduleTree);

fn select_faster(a: Timed, b: Timed) -> Timed {
    if b.0 < a.0 { b } else { a }
}

/// The share of the time that is left on two threads, given that on [`THREADS`]. A plan that takes
/// more work than the best for one thread must be profitable even there.
fn scale_to_two_threads(share: f64) -> f64 {
    1.0 - (1.0 - share) * 0.5 / (1.0 - 1.0 / THREADS)
}

fn estimate_ideal_time(cost: Cost) -> f64 {
    (cost.total() - cost.memory) / THREADS + cost.memory / MEMORY_THREADS
}

/// The plan with threads wherever they are profitable.
pub fn parallelize(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    mut plan: Plan,
) -> Result<Plan> {
    let is_profitable_sequentially = plan.is_profitable();
    let (share, tree) = parallelize_tree(scheduler, subgraph, &plan.tree)?;
    plan.tree = tree;
    let (share, Cost { work, refills, memory }) = (scale_to_two_threads(share), plan.cost);
    plan.cost = Cost { work: work * share, refills: refills * share, memory: memory * share };
    let is_large = plan.is_worth_threads()?;
    plan.profitability_check = if is_profitable_sequentially || share >= 1.0 {
        plan.profitability_check
            .into_iter()
            .map(|test| test.apply(ExprOp::Or, is_large.clone()))
            .collect()
    } else {
        vec![is_large]
    };
    Ok(plan)
}

/// The best form of `tree`, and the share of the time that is left.
fn parallelize_tree(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    tree: &ScheduleTree,
) -> Result<(f64, ScheduleTree)> {
    let subgraph = &restrict_to_tree(subgraph, tree)?;
    if subgraph.subsets.is_empty() {
        return Ok((1.0, tree.clone()));
    }
    let cost = scheduler.cost_model().estimate_cost(subgraph, tree);
    let mut best = (cost.total(), tree.clone());
    if cost.total() < scale_overhead(scheduler, MIN_CYCLES) {
        return Ok((1.0, best.1));
    }
    // A filter must stay right below its sequence.
    if !matches!(tree, ScheduleTree::Filter(..)) && !must_run_sequentially(&scheduler.scop, tree) {
        best =
            schedule_chunks(scheduler, subgraph, tree, cost)?.into_iter().fold(best, select_faster);
        best = waves(scheduler, subgraph, tree, cost)?.into_iter().fold(best, select_faster);
    }
    // Each further fork moves data between the cores, which the estimates do not see.
    if best.0 > 1.45 * estimate_ideal_time(cost) {
        best = parallelize_unfused(scheduler, subgraph, tree, cost)?
            .into_iter()
            .fold(best, select_faster);
        best = parallelize_children(scheduler, subgraph, tree, cost)?
            .into_iter()
            .fold(best, select_faster);
    }
    // A plain outer loop may prove too short for all threads, and then hands them to those inside.
    if let ScheduleTree::ScheduleLoop(chunks, body) = &mut best.1
        && let ScheduleTree::ScheduleLoop(outer, _) = tree
        && matches!(chunks.kind, LoopKind::ParallelChunks(_, Chunking { granularity: 1, .. }))
        && chunks.dimension == outer.dimension
        && !body.has_threads()
        && cost.total() > scale_overhead(scheduler, 4.0 * MIN_CYCLES * TripCount::unknown().value())
        && let Some((_, inside)) = parallelize_children(scheduler, subgraph, tree, cost)?
    {
        **body = inside;
    }
    Ok((best.0 / cost.total().max(f64::MIN_POSITIVE), best.1))
}

/// Tiny tiles are there to be tested, so nothing is too small for them.
fn scale_overhead(scheduler: &Scheduler, amount: f64) -> f64 {
    if scheduler.options.tiny_tiles { 0.0 } else { amount }
}

/// Threads share neither `errno` nor a scalar that was not expanded, which lives in a register.
fn must_run_sequentially(scop: &Scop, tree: &ScheduleTree) -> bool {
    tree.leaves().flat_map(|leaf| &leaf.body.instructions).any(|value| match &value.opcode {
        Opcode::Store(array_ref) => {
            matches!(scop.arrays[array_ref.array].storage, Storage::Scalar { .. })
        }
        action => matches!(action, Opcode::Compute(Operation::CallWithErrno(_), _)),
    })
}

/// The form that leaves the root on one thread.
fn parallelize_children(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    tree: &ScheduleTree,
    cost: Cost,
) -> Result<Option<Timed>> {
    let inside = match tree {
        ScheduleTree::Block(_)
        | ScheduleTree::RegisterTile(..)
        | ScheduleTree::LocalBuffer(LocalBuffer { copy_out: Some(_), .. }, _) => {
            return Ok(None);
        }
        ScheduleTree::ScheduleLoop(header, _) => one_iteration(subgraph, header)?,
        _ => subgraph.clone(),
    };
    let (mut kept, mut before, mut after) = (tree.clone(), 0.0, 0.0);
    for child in kept.children_mut() {
        let current = restrict_to_tree(&inside, child)?;
        let cycles = if current.subsets.is_empty() {
            0.0
        } else {
            scheduler.cost_model().estimate_cost(&current, child).total()
        };
        let (share, shared) = parallelize_tree(scheduler, &current, child)?;
        (before, after, *child) = (before + cycles, after + share * cycles, shared);
    }
    let mut time = cost.total() * after / before.max(f64::MIN_POSITIVE);
    if let ScheduleTree::LocalBuffer(local_buffer, _) = &mut kept
        && after < before
    {
        // The fill counts twice, since every thread has to fetch the buffer from the others.
        time =
            2.0 * (cost.total() - before).max(0.0) + after + scale_overhead(scheduler, FORK_CYCLES);
        parallelize_copy_in(scheduler, subgraph, local_buffer);
    }
    Ok((after < before).then_some((time, kept)))
}

/// A fusion's parts one after the other, each with threads of its own.
fn parallelize_unfused(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    tree: &ScheduleTree,
    cost: Cost,
) -> Result<Option<Timed>> {
    let ScheduleTree::ScheduleLoop(ScheduleLoop { kind: LoopKind::Fusion, .. }, body) = tree else {
        return Ok(None);
    };
    if has_temporary_rows(&scheduler.scop, body) {
        return Ok(None);
    }
    let ((share, unfused), cycles) = (
        parallelize_tree(scheduler, subgraph, body)?,
        scheduler.cost_model().estimate_cost(subgraph, body).total(),
    );
    let is_profitable = scale_to_two_threads(share) * cycles < 0.9 * cost.total();
    Ok(is_profitable.then_some((share * cycles, unfused)))
}

/// Whether the tree fills a temporary that would grow large without its fusion.
fn has_temporary_rows(scop: &Scop, tree: &ScheduleTree) -> bool {
    let mut stores = tree.leaves().flat_map(|leaf| leaf.body.stores());
    stores.any(|array_ref| {
        scop.temporary(array_ref.array).is_some() && array_ref.subscripts.len() > 1
    })
}

fn parallelize_copy_in(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    local_buffer: &mut LocalBuffer,
) {
    let ScheduleTree::ScheduleLoop(panels @ ScheduleLoop { kind: LoopKind::TileStart, .. }, _) =
        &*local_buffer.copy_in
    else {
        return;
    };
    let least_instances = compute_min_instances(scheduler, PACK_CYCLES);
    let share =
        ParallelThreshold { hottest_statement: local_buffer.copy, min_instances: least_instances };
    let chunks = ScheduleLoop {
        variable: scheduler.create_loop_variable(subgraph, &panels.dimension).derive("strip"),
        step: panels.step * SHRINKING_CHUNK_RATIO,
        kind: LoopKind::ParallelChunks(
            share,
            Chunking { granularity: panels.step, is_even: false },
        ),
        ..panels.clone()
    };
    *local_buffer.copy_in = chunks.around((*local_buffer.copy_in).clone());
}

fn compute_min_instances(scheduler: &Scheduler, cycles_each: f64) -> i64 {
    if scheduler.options.force { 0 } else { (MIN_CYCLES / cycles_each) as i64 }
}

fn compute_threshold(
    scheduler: &Scheduler,
    subgraph: &DependenceSubgraph,
    cost: Cost,
) -> ParallelThreshold {
    let hottest = subgraph.hottest_subset();
    // Work this small has its data in the caches.
    let least_instances = compute_min_instances(
        scheduler,
        cost.work.max(cost.refills / 2.0) / hottest.instance_count(),
    );
    ParallelThreshold { hottest_statement: hottest.statement, min_instances: least_instances }
}

/// The tree in chunks, along each dimension that allows it.
fn schedule_chunks(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    tree: &ScheduleTree,
    cost: Cost,
) -> Result<Vec<Timed>> {
    let (hottest, statements) = (subgraph.hottest_subset(), tree.statements());
    let is_packed = tree.nodes().iter().any(|node| matches!(node, ScheduleTree::LocalBuffer(..)));
    let (mut found, mut tried) = (Vec::new(), Vec::new());
    for ScheduleLoop { dimension, .. } in tree.loops() {
        if tried.contains(&dimension) || !statements.iter().all(|id| dimension.contains_key(id)) {
            continue;
        }
        tried.push(dimension);
        let Some(dim) = hottest.binding.pivot(&dimension[&hottest.statement]) else { continue };
        if !subgraph.carried_edges(dimension)?.is_empty() {
            continue;
        }
        let (extent, (grain, grid)) =
            (hottest.subdomain.trip_counts[dim].value(), compute_chunk_alignment(tree, dimension));
        let cuts_rows =
            innermost_stride_cost(&scheduler.scop, hottest, dim, SearchContext::Open) == 0;
        let narrowest = if cuts_rows { scale_overhead(scheduler, MIN_CHUNK_ELEMENTS) } else { 0.0 };
        let variable = scheduler.create_loop_variable(subgraph, dimension).derive("strip");
        let is_even = has_even_chunks(&scheduler.scop, subgraph, tree, dimension)?;
        let time = |width: i64| {
            // Uneven chunks start wide, and shrink by a constant factor until they are this narrow.
            let rounds = extent / (2.0 * THREADS * width as f64);
            let usual = match is_even {
                true => (extent / THREADS).max(width as f64),
                false => width as f64 * (rounds / (1.0 + rounds.max(1.0).ln())).max(1.0),
            };
            let cut = ScheduleLoop::new(variable, dimension, usual as i64, LoopKind::CacheTile);
            let work =
                scheduler.cost_model().estimate_cost(subgraph, &cut.around(tree.clone())).work;
            let restarts = if cuts_rows && !is_packed { PREFETCHED_ELEMENTS / usual } else { 0.0 };
            let busy =
                estimate_ideal_time(Cost { work, memory: cost.memory * (1.0 + restarts), ..cost });
            let idle = THREADS / 2.0 * width as f64 / extent;
            busy * (1.0 + idle)
                + scale_overhead(scheduler, FORK_CYCLES + DISPATCH_CYCLES * extent / usual)
        };
        let widths = (0..8).map(|doublings| grain << doublings);
        let widths = widths.filter(|width| (narrowest..=extent / 2.0).contains(&(*width as f64)));
        let timed = widths.map(|width| (time(width), width));
        let Some((time, width)) = timed.min_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
        let kind = LoopKind::ParallelChunks(
            compute_threshold(scheduler, subgraph, cost),
            Chunking { granularity: width, is_even },
        );
        let widest = width * if is_even { EVEN_CHUNK_RATIO } else { SHRINKING_CHUNK_RATIO };
        let header = ScheduleLoop { grid, ..ScheduleLoop::new(variable, dimension, widest, kind) };
        found.push((time, header.around(tree.clone())));
    }
    Ok(found)
}

/// Whether equal chunks are equal work, and no temporary grows with them.
fn has_even_chunks(
    scop: &Scop,
    subgraph: &DependenceSubgraph,
    tree: &ScheduleTree,
    dimension: &ScheduleDimension,
) -> Result<bool> {
    let hottest = subgraph.hottest_subset();
    let Some(dim) = hottest.binding.pivot(&dimension[&hottest.statement]) else { return Ok(false) };
    let bounds_temporaries =
        |header: &ScheduleLoop| header.kind == LoopKind::Fusion && header.dimension == *dimension;
    Ok(tied_by_bounds(hottest, dim)?.is_empty()
        && (!has_temporary_rows(scop, tree) || tree.loops().any(bounds_temporaries)))
}

impl Plan {
    /// Whether the nest is large enough for threads to amortize the run-time checks.
    fn is_worth_threads(&self) -> Result<Expr> {
        let instances = Instances::all(&self.scop, &self.tree);
        let mut any = Expr::FALSE;
        for share in self.tree.loops().filter_map(|header| header.kind.parallel_threshold()) {
            any = any.apply(
                ExprOp::Or,
                instances.exceed_threshold(share, 1.into(), &self.scop.context)?,
            );
        }
        Ok(any)
    }
}

impl Instances {
    /// Whether the box around the hottest statement's instances is large enough for this many forks.
    pub fn exceed_threshold(
        &self,
        share: ParallelThreshold,
        forks: Expr,
        known: &Set,
    ) -> Result<Expr> {
        let Some(set) = self.0.get(&share.hottest_statement).filter(|_| share.min_instances > 1)
        else {
            return Ok(Expr::TRUE);
        };
        if set.clone().intersect_params(known).is_empty()? {
            return Ok(Expr::FALSE);
        }
        // Capped at each step, so that nothing overflows.
        let capped = |count: Expr| count.apply(ExprOp::Max, 0).apply(ExprOp::Min, 1 << 20);
        let min = capped(forks).apply(ExprOp::Mul, share.min_instances.min(1 << 22));
        let mut volume = Expr::from(1);
        for dim in 0..sets::rank(set)? {
            let length = Range::of_values(set, &Affine::dimension(dim), known)?.length();
            volume = volume.apply(ExprOp::Mul, capped(length)).apply(ExprOp::Min, 1i64 << 42);
        }
        Ok(min.apply(ExprOp::Le, volume))
    }
}

/// What `tree` takes of the subgraph.
fn restrict_to_tree(
    subgraph: &DependenceSubgraph,
    tree: &ScheduleTree,
) -> Result<DependenceSubgraph> {
    let (mut subgraph, statements) = (subgraph.clone(), tree.statements());
    let parts = if let ScheduleTree::Filter(parts, _) = tree { Some(parts) } else { None };
    let part_of = |id| parts.and_then(|parts| parts.get(&id));
    let mut members = Vec::new();
    for (index, subset) in subgraph.subsets.iter_mut().enumerate() {
        if let Some(part) = part_of(subset.statement) {
            let extents = subset.subdomain.trip_counts.iter_mut().zip(&part.trip_counts);
            extents.for_each(|(extent, limit)| *extent = extent.min(limit));
        }
        members.extend(statements.contains(&subset.statement).then_some(index));
    }
    let mut subgraph = subgraph.subgraph(&members);
    for edge in std::mem::take(&mut subgraph.edges) {
        let (from, to) = subgraph.ends(&edge);
        subgraph.edges.extend(match [from, to].map(|id| part_of(id).map(|part| &part.instances)) {
            [None, None] => Some(edge),
            [from, to] => edge.narrowed(restrict_pairs(&edge.pairs, from, to)?)?,
        });
    }
    Ok(subgraph)
}

/// The width and the grid that keep the tree's register tiles whole in a chunk along `dimension`.
fn compute_chunk_alignment(
    tree: &ScheduleTree,
    dimension: &ScheduleDimension,
) -> (i64, Option<Symbol>) {
    let follows = |header: &&ScheduleLoop| {
        let is_alike = |(id, current): (_, &Affine)| {
            dimension.get(id).is_some_and(|other| current.dimensions().eq(other.dimensions()))
        };
        header.kind == LoopKind::TileStart && header.dimension.iter().any(is_alike)
    };
    let granularity = tree.loops().filter(follows).fold(1, |granularity, header| {
        (1..)
            .map(|times| times * granularity)
            .find(|all| all % header.step == 0)
            .unwrap_or(granularity)
    });
    let mut grids = tree.loops().filter(follows).filter_map(|header| header.grid);
    (granularity, grids.find(|grid| tree.loops().all(|header| header.variable != *grid)))
}
