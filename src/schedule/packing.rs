//! Cache tiles and packed operands for a register tile with two tile dimensions.
//!
//! An *operand* is a largest subexpression that changes with the sequential loops and with one tile
//! dimension only, so that the other reuses it. In `c[i][j] += alpha * a[i][k] * b[k][j]` the operands are
//! `alpha * a[i][k]` and `b[k][j]`. Each is computed once into a buffer that the tile reads in order:
//!
//! ```text
//! for a block of i, for a block of k:   pack the operands of i    (for the last-level cache)
//!   for a block of j:                   pack the operands of j    (for the second)
//!     for a tile of i, for a tile of j: run the tile over k       (from the first)
//! ```

use std::rc::Rc;

use isl_sys::Result;

use super::Scheduler;
use super::local_buffer::{along, tile_buffer_ref};
use super::register_tiling::{ParallelDimension, TileCandidate, wrap_in_loops};
use super::tree::{
    BufferExtent, BufferUser, Leaf, LocalBuffer, LoopKind, RegisterTile, RegisterTileDimension,
    Remainder, ScheduleLoop, SchedulePath, ScheduleTree,
};
use crate::cost::select_tile_sizes;
use crate::ir::Scop;
use crate::ir::{
    Affine, ArrayId, ArrayRef, Body, Expr, ExprOp, Instruction, InstructionId, Opcode, Symbol,
    Type, sets,
};
use crate::schedule::local_buffer::add_copy;
use crate::schedule::local_buffer::buffer_tile;
use crate::schedule::local_buffer::lane_copy;

struct Operand {
    /// The index of the tile dimension that it depends on.
    tile_dim: usize,
    /// Its value, last, for an instance of the copy: the sequential loops that it follows, then the tile dimension.
    statement_body: Body,
    ty: Type,
    users: Vec<BufferUser>,
    buffer: ArrayId,
}

pub fn pack_tile(
    scheduler: &mut Scheduler,
    mut tiling: TileCandidate,
) -> Result<Option<ScheduleTree>> {
    let Some((loops, _)) = tiling.body.as_perfect_nest() else { return Ok(None) };
    let loops: Vec<ScheduleLoop> = loops.into_iter().cloned().collect();
    let blocks = [0, 1].map(|tile_dim| tiling.dimensions[tile_dim].symbol.derive("block"));
    let (trial, operands) = extract_operands(scheduler, &tiling, &loops, &blocks)?;
    if operands.is_empty() || !scheduler.target.may_allocate {
        return Ok(None);
    }
    let Some(tile_dims) = select_tile_sizes(scheduler.cost_model(), &tiling, &trial) else {
        return Ok(None);
    };
    tiling.dimensions = tile_dims;
    let (mut tile, operands) = extract_operands(scheduler, &tiling, &loops, &blocks)?;
    if let Some(buffered) = buffer_tile(scheduler, &tile, &tiling)?
        && buffered.nodes().iter().any(|node| {
            matches!(
                node,
                ScheduleTree::RegisterTile(RegisterTile { remainder: Remainder::Padded, .. }, _)
            )
        })
        && let ScheduleTree::RegisterTile(header, _) = &mut tile
    {
        header.remainder = Remainder::Separate(Box::new(buffered));
    }
    Ok(Some(block_for_caches(scheduler, &tiling, tile, operands, &loops, &blocks)))
}

/// The tile with each operand replaced by a load from its buffer.
fn extract_operands(
    scheduler: &mut Scheduler,
    tiling: &TileCandidate,
    loops: &[ScheduleLoop],
    blocks: &[Symbol; 2],
) -> Result<(ScheduleTree, Vec<Operand>)> {
    let overwritten = find_overwritten_refs(tiling)?;
    let (mut tile, mut operands) = (tiling.tile(), Vec::<Operand>::new());
    tile.for_each_leaf(&tiling.path(), &mut |leaf, path| {
        let bound = path.bind(&scheduler.scop, leaf);
        let is_pinned_value =
            leaf.body.compute_transitive_users(|value| is_unmovable(value, &overwritten));
        let is_loaded = bound.compute_transitive_users(|value| value.array_ref().is_some());
        let moves: Vec<_> = loops.iter().map(|header| bound.varying(header.variable)).collect();
        let follows = [0, 1].map(|tile_dim| bound.varying(tiling.dimensions[tile_dim].symbol));
        let tile_dim_of = |id: InstructionId| {
            let is_movable =
                !is_pinned_value[id] && is_loaded[id] && moves.iter().any(|varying| varying[id]);
            (is_movable && follows[0][id] != follows[1][id]).then_some(usize::from(follows[1][id]))
        };
        let (mut statement_body, users) = ((*leaf.body).clone(), bound.users());
        for (id, value) in bound.instructions.iter_enumerated() {
            let is_largest = users[id].iter().any(|user| tile_dim_of(*user).is_none());
            let Some(index) = tile_dim_of(id).filter(|_| is_largest && value.ty.has_no_padding())
            else {
                continue;
            };
            let tile_dim = &tiling.dimensions[index];
            let followed = loops.iter().zip(&moves).filter(|(_, varying)| varying[id]);
            let coordinates: Vec<_> = (followed
                .map(|(header, _)| (header.variable, &header.dimension)))
            .chain([(tile_dim.symbol, &tile_dim.dimension)])
            .collect();
            let to_dimension = |leaf: &Expr| {
                let is_leaf = |(symbol, _): &(Symbol, _)| *leaf == Expr::Symbol(*symbol);
                coordinates.iter().position(is_leaf).map(Affine::dimension)
            };
            let mut current = bound
                .slice(|root, _| root == id)
                .map(|function| function.substitute(&to_dimension));
            current.instructions.iter_mut().for_each(|value| value.source = None);
            let key: Vec<Affine> = coordinates
                .iter()
                .map(|(_, dimension)| dimension[&leaf.statement].clone())
                .collect();
            let known = operands
                .iter()
                .position(|other| other.tile_dim == index && other.statement_body == current);
            let known = known.unwrap_or_else(|| {
                let buffer = scheduler.scop.add_buffer("pack", value.ty, key.len() + 1);
                operands.push(Operand {
                    tile_dim: index,
                    statement_body: current,
                    ty: value.ty,
                    users: Vec::new(),
                    buffer,
                });
                operands.len() - 1
            });
            let load =
                Opcode::Load(packed_ref(operands[known].buffer, &key, tile_dim, blocks[index]));
            statement_body.instructions[id] = Instruction {
                source: value.source,
                ..Instruction::new(load, Vec::new(), value.ty)
            };
            operands[known].users.push(BufferUser {
                statement: leaf.statement,
                key,
                writes: false,
            });
        }
        leaf.body = Rc::new(statement_body.without_dead_code());
    });
    Ok((tile, operands))
}

/// The accesses that touch an element which the tiling's statements write.
fn find_overwritten_refs(tiling: &TileCandidate) -> Result<Vec<ArrayRef>> {
    let accesses = || {
        tiling
            .body
            .leaves()
            .flat_map(|leaf| leaf.body.accesses().map(|item| (leaf.statement, item)))
    };
    let mut found = Vec::new();
    for (writer, (_, written)) in accesses().filter(|(_, (value, _))| value.is_store()) {
        for (reader, (_, array_ref)) in
            accesses().filter(|(_, (_, array_ref))| array_ref.array == written.array)
        {
            let meets = || {
                let instances = tiling.subgraph.instances()?;
                let read = sets::image(&instances.0[&reader], &array_ref.subscripts)?;
                read.is_disjoint(&sets::image(&instances.0[&writer], &written.subscripts)?)
                    .map(|unfused| !unfused)
            };
            if array_ref == written || meets()? {
                found.push(array_ref.clone());
            }
        }
    }
    Ok(found)
}

fn block_for_caches(
    scheduler: &mut Scheduler,
    tiling: &TileCandidate,
    tile: ScheduleTree,
    operands: Vec<Operand>,
    loops: &[ScheduleLoop],
    blocks: &[Symbol; 2],
) -> ScheduleTree {
    let follows = |tile_dim: usize, item: &ParallelDimension| {
        let mut current = operands.iter().filter(|operand| operand.tile_dim == tile_dim);
        current.any(|operand| operand.statement_body.varying(item.symbol).last() == Some(&true))
    };
    let only = |tile_dim: usize| -> Vec<&ParallelDimension> {
        tiling
            .outer
            .iter()
            .copied()
            .filter(|item| follows(tile_dim, item) && !follows(1 - tile_dim, item))
            .collect()
    };
    // The operands packed first must not change in the loops between the two packs.
    let (first, second) = if only(1).is_empty() && !only(0).is_empty() { (1, 0) } else { (0, 1) };
    let between = only(second);
    let outside = tiling
        .outer
        .iter()
        .copied()
        .filter(|item| between.iter().all(|other| other.symbol != item.symbol));

    let bytes = [0, 1].map(|tile_dim| {
        let current = operands.iter().filter(|operand| operand.tile_dim == tile_dim);
        current.map(|operand| i64::from(operand.ty.bytes())).sum::<i64>().max(1)
    });
    let tile_dims = &tiling.dimensions;
    let per_step = bytes[0] * tile_dims[0].size + bytes[1] * tile_dims[1].size;
    let depth = (scheduler.target.l1_bytes as i64 * 9 / 10 / per_step).clamp(32, 512) / 16 * 16;
    let inner_steps: f64 = loops[1..]
        .iter()
        .map(|header| estimate_inner_trip_count(&scheduler.scop, tiling, header))
        .product();
    let fitting = |tile_dim: usize, capacity: u64| capacity as i64 / (depth * bytes[tile_dim]);
    let mut steps = [0; 2];
    steps[first] = scheduler.choose_tile_size(
        0,
        fitting(first, (scheduler.target.l3_bytes / 2).min(1 << 20)),
        tile_dims[first].size,
    );
    steps[second] = scheduler.choose_tile_size(
        2,
        fitting(second, scheduler.target.l2_bytes / 2),
        tile_dims[second].size,
    );
    let depth = scheduler.choose_tile_size(1, (depth as f64 / inner_steps) as i64, 1);

    let on_grid = |tile_dim: usize| ScheduleLoop {
        grid: Some(blocks[tile_dim]),
        ..tile_dims[tile_dim].tile_loop()
    };
    let block = |tile_dim: usize| {
        ScheduleLoop::new(
            blocks[tile_dim],
            &tile_dims[tile_dim].dimension,
            steps[tile_dim],
            LoopKind::CacheTile,
        )
    };
    let path = tiling.path();
    let (early, late): (Vec<_>, Vec<_>) =
        operands.into_iter().partition(|operand| operand.tile_dim == first);
    let mut pack = |operands: Vec<Operand>, tile_dim: usize, body: ScheduleTree| {
        let local_buffer = |body, operand| {
            pack_operand(
                scheduler,
                operand,
                &tile_dims[tile_dim],
                blocks[tile_dim],
                steps[tile_dim],
                &path,
                body,
            )
        };
        operands.into_iter().fold(body, local_buffer)
    };
    let tree = pack(late, second, on_grid(first).around(on_grid(second).around(tile)));
    let tree =
        pack(early, first, wrap_in_loops(between.iter().copied(), block(second).around(tree)));
    let depth = ScheduleLoop::new(
        loops[0].variable.derive("block"),
        &loops[0].dimension,
        depth,
        LoopKind::CacheTile,
    );
    wrap_in_loops(outside, block(first).around(depth.around(tree)))
}

/// A guess at the length of an inner sequential loop: a window is a few elements wide.
fn estimate_inner_trip_count(scop: &Scop, tiling: &TileCandidate, header: &ScheduleLoop) -> f64 {
    let hottest = tiling.subgraph.hottest_subset();
    let Some(dim) = hottest.binding.pivot(&header.dimension[&hottest.statement]) else {
        return 1.0;
    };
    let mut subscripts = scop.statements[hottest.statement]
        .body
        .accesses()
        .flat_map(|(_, array_ref)| &array_ref.subscripts);
    let is_window = subscripts
        .any(|subscript| subscript.has_dimension(dim) && subscript.dimensions().count() > 1);
    hottest.subdomain.trip_counts[dim].value().min(if is_window { 3.0 } else { 64.0 })
}

fn pack_operand(
    scheduler: &mut Scheduler,
    operand: Operand,
    tile_dim: &RegisterTileDimension,
    block: Symbol,
    limit: i64,
    path: &SchedulePath,
    body: ScheduleTree,
) -> ScheduleTree {
    let Operand { mut statement_body, ty, users, buffer, .. } = operand;
    let rank = users[0].key.len();
    let key: Vec<Affine> = (0..rank).map(Affine::dimension).collect();
    let value = statement_body.instructions.last_idx();
    statement_body.instructions.push(Instruction::new(
        Opcode::Store(packed_ref(buffer, &key, tile_dim, block)),
        vec![value],
        ty,
    ));
    let copy = add_copy(scheduler, statement_body.clone(), rank);
    let leaf = ScheduleTree::Block(vec![Leaf { statement: copy, body: Rc::new(statement_body) }]);
    let panels = ScheduleLoop {
        dimension: along(copy, rank - 1),
        grid: Some(block),
        ..tile_dim.tile_loop()
    };
    let fill = panels.around(lane_copy(scheduler, copy, leaf, tile_dim, path));
    let layout =
        [BufferExtent::Panels { key: rank - 1, size: tile_dim.size, limit, block }].into_iter();
    let layout = layout
        .chain((0..rank - 1).map(BufferExtent::Key))
        .chain([BufferExtent::RegisterTile(tile_dim.size)])
        .collect();
    ScheduleTree::LocalBuffer(
        LocalBuffer { buffer, copy, users, copy_in: Box::new(fill), copy_out: None, layout },
        Box::new(body),
    )
}

/// Whether the value has to be computed inside the tile.
fn is_unmovable(value: &Instruction, overwritten: &[ArrayRef]) -> bool {
    // LLVM has to see that a 64-bit factor is narrow.
    let is_wide_factor = value.is_extension() && value.ty.bits() == 64;
    value.has_effect()
        || !value.is_speculatable()
        || is_wide_factor
        || value.predicate.is_some()
        || value.array_ref().is_some_and(|array_ref| overwritten.contains(array_ref))
}

/// `[panel][sequential loops...][tile dimension]`, where panels count from the start of the cache tile.
fn packed_ref(
    buffer: ArrayId,
    key: &[Affine],
    tile_dim: &RegisterTileDimension,
    block: Symbol,
) -> ArrayRef {
    let offset = Affine::symbol(tile_dim.tile_start) - Affine::symbol(block);
    let mut array_ref = tile_buffer_ref(buffer, key, std::slice::from_ref(tile_dim));
    array_ref
        .subscripts
        .insert(0, Affine::from(&offset.to_expr().apply(ExprOp::FloorDiv, tile_dim.size)));
    array_ref
}
