//! Fusion for reuse: neighboring nests that walk one large array take turns on a few rows each.
//!
//! Each nest keeps its own loops and tiles. Only a loop over blocks of rows is put around them, with
//! consumers shifted behind their producers.

use std::collections::BTreeMap;

use isl_sys::Result;

use super::Scheduler;
use super::subgraph::DependenceSubgraph;
use super::tree::{LoopKind, ScheduleDimension, ScheduleLoop, ScheduleTree};
use crate::ir::Scop;
use crate::ir::{Affine, ArrayId, ArrayRef, StmtId};
use crate::target::MIN_WORKSPACE_BOUND;

/// A tree and the subsets that it orders.
pub type Unit = (Vec<usize>, ScheduleTree);

/// The first `length` units, which may take turns along `dimension`.
struct Run {
    length: usize,
    joined: DependenceSubgraph,
    direction: ScheduleDimension,
}

const MAX_UNITS: usize = 16;
/// The block sizes to try.
const ROWS: [i64; 6] = [1, 4, 16, 32, 96, 384];
/// A multiple of every usual tile size, long enough to make up for packing again.
const COLUMNS: i64 = 768;
/// Cycles to start a block: its loops' bounds, and their mispredicted ends.
const BLOCK_ENTRY: f64 = 200.0;
/// Cycles for the first touch of a byte of a new buffer, which is mostly page faults.
const FIRST_TOUCH_CYCLES: f64 = 0.5;
/// Scales the cost of a plan whose temporaries may exceed the workspace bound at run time.
const LARGE_WORKSPACE_FACTOR: f64 = 1.1;

/// The units one after the other, fused where that is profitable.
pub fn apply_fusion(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    units: &[Unit],
) -> Result<ScheduleTree> {
    let mut parts = Vec::new();
    let mut rest = units;
    while let Some((first, _)) = rest.split_first() {
        let current = find_longest_run(&scheduler.scop, subgraph, rest, |tree| {
            Some(outermost_loop(tree)?.dimension.clone())
        })?;
        // A temporary is best cut along the loop that it was expanded for.
        let depth = subgraph.fixed.0.len();
        let source = find_longest_run(&scheduler.scop, subgraph, rest, |tree| {
            let iterator =
                |id: StmtId| Some((id, scheduler.scop.statements[id].loops.get(depth)?.1.clone()));
            tree.statements()
                .into_iter()
                .map(iterator)
                .collect::<Option<_>>()
                .map(ScheduleDimension::new)
        })?;
        let has_temporary =
            |id: StmtId| find_large_temporaries(&scheduler.scop, id).next().is_some();
        let source = source.filter(|run| {
            !subgraph.is_split && run.joined.statements().into_iter().any(has_temporary)
        });
        let run = [current, source].into_iter().flatten().rev().max_by_key(|run| run.length);
        let mut fused = None;
        if let Some(run) = run
            && let Some(tree) = fuse_run(scheduler, &run, rest)
        {
            let tree = cut_into_columns(scheduler, &run.joined, tree)?;
            fused = Some((run.length, run.joined.filtered(subgraph, tree)));
        }
        let (length, tree) = fused.unwrap_or_else(|| (1, first.1.clone()));
        parts.push(tree);
        rest = &rest[length..];
    }
    Ok(ScheduleTree::sequence(parts))
}

/// The longest run at the start of `units` that can be fused, and whose ends share rows.
fn find_longest_run(
    scop: &Scop,
    subgraph: &DependenceSubgraph,
    units: &[Unit],
    direction_of: impl Fn(&ScheduleTree) -> Option<ScheduleDimension>,
) -> Result<Option<Run>> {
    let (mut functions, mut members, mut seen) = (BTreeMap::new(), Vec::new(), Vec::new());
    let (mut best, mut first_rows) = (None, Vec::new());
    let mut is_first_shared = false;
    for (index, (subsets, tree)) in units.iter().enumerate().take(MAX_UNITS) {
        let Some(current) = direction_of(tree) else { break };
        let statements = tree.statements();
        if statements.iter().any(|id| functions.contains_key(id)) {
            break;
        }
        let rows: Vec<_> =
            statements.iter().flat_map(|id| find_traversed_rows(scop, *id, &current[id])).collect();
        functions.extend(statements.iter().map(|id| (*id, current[id].clone())));
        members.extend(subsets);
        is_first_shared |= rows.iter().any(|row| first_rows.contains(row));
        // A unit that walks no rows, such as a boundary, goes with those after it.
        if first_rows.is_empty() {
            first_rows.clone_from(&rows);
        }
        if is_first_shared && rows.iter().any(|row| seen.contains(row)) {
            let mut joined = subgraph.subgraph(&members);
            joined.fused_statements =
                units[..=index].iter().map(|unit| unit.1.statements()).collect();
            let Some(dimension) = joined.shifted(functions.clone())? else { break };
            best = Some(Run { length: index + 1, joined, direction: dimension });
        }
        seen.extend(rows);
    }
    Ok(best)
}

/// The run inside a loop over blocks of the best size, if that beats running it apart.
fn fuse_run(scheduler: &mut Scheduler, run: &Run, units: &[Unit]) -> Option<ScheduleTree> {
    let Run { length, joined, direction: dimension } = run;
    let unfused = ScheduleTree::sequence(units[..*length].iter().map(|unit| unit.1.clone()));
    let hottest = joined.hottest_subset();
    let follows = |header: &&ScheduleLoop| {
        header.kind != LoopKind::CacheTile
            && header
                .dimension
                .iter()
                .all(|(id, current)| current.dimensions().eq(dimension[id].dimensions()))
    };
    // A block is whole tiles of every unit.
    let steps: Vec<i64> = unfused.loops().filter(follows).map(|header| header.step).collect();
    let largest = steps.iter().copied().max().unwrap_or(1);
    let granularity = (1..)
        .map(|times| times * largest)
        .find(|granularity| steps.iter().all(|step| granularity % step == 0))?;
    let extent = hottest.subdomain.trip_counts
        [hottest.binding.pivot(&dimension[&hottest.statement])?]
    .value();
    let stored = joined.statements().into_iter().flat_map(|id| {
        find_large_temporaries(&scheduler.scop, id)
            .map(move |array_ref| (array_ref.array, (id, array_ref)))
    });
    let stored = stored.filter(|(array, _)| unfused.owns_temporary(&scheduler.scop, *array));
    let fresh_bytes: f64 = (stored.collect::<BTreeMap<_, _>>().into_iter())
        .map(|(array, (id, array_ref))| {
            let dims = scheduler.scop.statements[id].dimensions.iter().enumerate();
            let elements: f64 = dims
                .filter(|(dim, _)| array_ref.has_dimension(*dim))
                .map(|(_, dim)| dim.trip_count.value())
                .product();
            elements * f64::from(scheduler.scop.arrays[array].element.bytes())
        })
        .sum();
    let variable = scheduler.create_loop_variable(joined, dimension);
    let add_workspace_cost = |cycles: f64, bytes: f64| {
        // `bytes` counts the half of a buffer that a triangular nest accesses.
        let is_large = 2.0 * bytes > MIN_WORKSPACE_BOUND as f64;
        let factor = if is_large { LARGE_WORKSPACE_FACTOR } else { 1.0 };
        factor * cycles + FIRST_TOUCH_CYCLES * bytes
    };
    let unfused_cycles = scheduler.cost_model().estimate_cost(joined, &unfused).total();
    let apart_cost = add_workspace_cost(unfused_cycles, fresh_bytes);
    let candidates = ROWS.iter().map(|rows| {
        let step = scheduler.choose_tile_size(0, *rows, granularity);
        let tree =
            ScheduleLoop::new(variable, dimension, step, LoopKind::Fusion).around(unfused.clone());
        let blocks = (extent / step as f64).max(1.0);
        let cycles =
            scheduler.cost_model().estimate_cost(joined, &tree).total() + BLOCK_ENTRY * blocks;
        (add_workspace_cost(cycles, fresh_bytes / blocks), tree)
    });
    let (cost, tree) = candidates.min_by(|a, b| a.0.total_cmp(&b.0))?;
    // Sizes may make a temporary far larger than estimated, so bounding it is worth a little time.
    let margin = if fresh_bytes > 0.0 { 1.05 } else { 0.97 };
    (scheduler.options.tiny_tiles || cost < margin * apart_cost).then_some(tree)
}

/// Bounds a product's temporary along its rows too, where the next source loop is parallel.
fn cut_into_columns(
    scheduler: &mut Scheduler,
    joined: &DependenceSubgraph,
    mut tree: ScheduleTree,
) -> Result<ScheduleTree> {
    let depth = joined.fixed.0.len() + 1;
    let iterator =
        |id: StmtId| Some((id, scheduler.scop.statements[id].loops.get(depth)?.1.clone()));
    let columns = joined
        .statements()
        .into_iter()
        .map(iterator)
        .collect::<Option<_>>()
        .map(ScheduleDimension::new);
    let has_temporary = joined
        .statements()
        .into_iter()
        .all(|id| find_large_temporaries(&scheduler.scop, id).next().is_some());
    let is_product = tree.loops().any(|header| header.kind == LoopKind::CacheTile);
    if let (Some(columns), ScheduleTree::ScheduleLoop(_, body)) = (columns, &mut tree)
        && has_temporary
        && is_product
        && joined.spans(&columns)
        && joined.carried_edges(&columns)?.is_empty()
    {
        let step = scheduler.choose_tile_size(1, COLUMNS, 1);
        **body = ScheduleLoop::new(
            scheduler.create_loop_variable(joined, &columns),
            &columns,
            step,
            LoopKind::Fusion,
        )
        .around((**body).clone());
    }
    Ok(tree)
}

/// The statement's elements in temporaries of more than one dimension.
fn find_large_temporaries(scop: &Scop, statement: StmtId) -> impl Iterator<Item = &ArrayRef> {
    let array_refs = scop.statements[statement].body.accesses().map(|(_, array_ref)| array_ref);
    array_refs.filter(|array_ref| {
        scop.temporary(array_ref.array).is_some() && array_ref.subscripts.len() > 1
    })
}

/// The subscripts of the statement's arrays that follow `function` and leave others to vary.
fn find_traversed_rows(scop: &Scop, statement: StmtId, function: &Affine) -> Vec<(ArrayId, usize)> {
    let array_refs = scop.statements[statement].body.accesses().map(|(_, array_ref)| array_ref);
    let rows = array_refs.filter_map(|array_ref| {
        let follows = |subscript: &Affine| match function.has_dimensions() {
            true => subscript.dimensions().eq(function.dimensions()),
            false => subscript.offset_from(function).is_some(),
        };
        let position = array_ref.subscripts.iter().position(follows)?;
        let varies =
            |(index, subscript): (usize, &Affine)| index != position && subscript.has_dimensions();
        let is_kept = scop.temporary(array_ref.array).is_some() && array_ref.subscripts.len() > 1;
        (is_kept || array_ref.subscripts.iter().enumerate().any(varies))
            .then_some((array_ref.array, position))
    });
    rows.collect()
}

fn outermost_loop(tree: &ScheduleTree) -> Option<&ScheduleLoop> {
    match tree {
        ScheduleTree::ScheduleLoop(header, _) => Some(header),
        _ => None,
    }
}
