//! Keeps the elements that a register tile accesses in a buffer with the tile dimensions innermost.
//!
//! The lanes then read and write whole vectors whatever the array's layout, and a tile with empty
//! lanes can run them on padding.

use std::collections::BTreeMap;
use std::rc::Rc;

use isl_sys::{DimType, Result};

use super::Scheduler;
use super::instances::Instances;
use super::register_tiling::TileCandidate;
use super::search::create_tile_dimension;
use super::tree::{
    BufferExtent, BufferUser, Leaf, LocalBuffer, LoopKind, RegisterTile, RegisterTileDimension,
    Remainder, ScheduleDimension, ScheduleLoop, SchedulePath, ScheduleTree,
};
use crate::ir::Scop;
use crate::ir::{
    Affine, ArrayId, ArrayRef, Body, Expr, Instruction, IterationDimension, Statement, StmtId,
    TripCount,
};
use crate::schedule::register_tiling::unroll_for_transposes;
use crate::schedule::register_tiling::vector_width;

/// The accesses to one array whose subscripts agree wherever a tile dimension appears.
struct Panel {
    /// The element for an instance of the copy: the other subscripts, then the tile dimensions.
    element: ArrayRef,
    template: Instruction,
    users: Vec<BufferUser>,
    buffer: ArrayId,
}

/// `tile` with its lanes' elements buffered and its empty lanes padded, where that is possible.
pub fn buffer_tile(
    scheduler: &mut Scheduler,
    tile: &ScheduleTree,
    tiling: &TileCandidate,
) -> Result<Option<ScheduleTree>> {
    if !scheduler.target.may_allocate {
        return Ok(None);
    }
    let (tile_dims, path) = (&tiling.dimensions, tiling.path());
    let mut tile = tile.clone();
    let (mut panels, mut is_possible) = (Vec::new(), true);
    tile.for_each_leaf(&path, &mut |leaf, inside| {
        is_possible &=
            redirect_to_panels(scheduler, leaf, inside, path.0.len(), tile_dims, &mut panels)
                .is_some();
    });
    if !is_possible || !are_disjoint(&tile, &panels, tiling)? {
        return Ok(None);
    }
    let mut is_safe_to_pad = true;
    tile.for_each_leaf(&path, &mut |leaf, inside| {
        let statement_body = inside.bind(&scheduler.scop, leaf);
        for tile_dim in tile_dims {
            let varying = statement_body.varying(tile_dim.symbol);
            is_safe_to_pad &= statement_body.instructions.iter_enumerated().all(|(id, value)| {
                (value.predicate.is_none() || value.array_ref().is_none())
                    && (value.is_speculatable() || !varying[id])
            });
        }
    });
    if is_safe_to_pad
        && have_same_tile_instances(&scheduler.scop, &tile, tiling)?
        && let ScheduleTree::RegisterTile(header, _) = &mut tile
    {
        header.remainder = Remainder::Padded;
    }
    Ok(Some(
        panels.into_iter().fold(tile, |body, panel| {
            wrap_in_local_buffer(scheduler, panel, tile_dims, &path, body)
        }),
    ))
}

/// Whether all statements have the same lanes, so that none pads where another works.
fn have_same_tile_instances(
    scop: &Scop,
    tile: &ScheduleTree,
    tiling: &TileCandidate,
) -> Result<bool> {
    let mut has_own_cells = true;
    tile.clone().for_each_leaf(&tiling.path(), &mut |leaf, path| {
        let follows_lanes = |element: &ArrayRef| {
            tiling.dimensions.iter().all(|tile_dim| element.has_symbol(tile_dim.symbol))
        };
        has_own_cells &= path.bind(scop, leaf).stores().all(follows_lanes);
    });
    // The lanes of one convex subset are the same in every iteration.
    if has_own_cells
        && let [only] = tiling.subgraph.subsets.as_slice()
        && let [convex] = only.subdomain.instances.basic_sets()?.as_slice()
        && convex.dim(DimType::Div)? == 0
    {
        return Ok(true);
    }
    let mut instances = tile_instances(tiling)?;
    for tile_dim in &tiling.dimensions {
        instances = instances.within(&tile_dim.dimension, tile_dim.tile_start, tile_dim.size)?;
    }
    instances.padding_is_unused(scop, tile, &tiling.path())
}

/// The instances for one value of each of the tiling's outer dimensions.
pub fn tile_instances(tiling: &TileCandidate) -> Result<Instances> {
    let mut outer = tiling.outer.iter();
    outer.try_fold(tiling.subgraph.instances()?, |all, item| {
        all.within(&item.legal.dimension, item.symbol, 1)
    })
}

/// Sends the leaf's accesses that depend on a tile dimension to panels. The first `outer` entries of
/// `path` are fixed outside the tile.
fn redirect_to_panels(
    scheduler: &mut Scheduler,
    leaf: &mut Leaf,
    path: &SchedulePath,
    outer: usize,
    tile_dims: &[RegisterTileDimension],
    panels: &mut Vec<Panel>,
) -> Option<()> {
    let bound = path.bind(&scheduler.scop, leaf);
    let has_lane =
        |function: &Affine| tile_dims.iter().any(|tile_dim| function.has_symbol(tile_dim.symbol));
    let loops = &path.0[outer + tile_dims.len()..];
    let values = Rc::make_mut(&mut leaf.body).instructions.iter_mut();
    for (value, bound) in values.zip(&bound.instructions) {
        let (Some(element), Some(bound)) = (value.array_ref().cloned(), bound.array_ref()) else {
            continue;
        };
        if scheduler.scop.is_local_buffer(element.array) || !bound.subscripts.iter().any(has_lane) {
            continue;
        }
        let others = bound.subscripts.iter().filter(|subscript| !has_lane(subscript)).count();
        let (mut key, mut subscripts) = (Vec::new(), Vec::new());
        for (current, bound) in element.subscripts.iter().zip(&bound.subscripts) {
            if !has_lane(bound) {
                subscripts.push(Affine::dimension(key.len()));
                key.push(current.clone());
            } else if bound.is_linear()
                && loops.iter().all(|(_, variable)| !bound.has_symbol(*variable))
            {
                subscripts.push(tile_dims.iter().enumerate().fold(
                    bound.clone(),
                    |subscript, (position, tile_dim)| {
                        subscript.replace(
                            &Expr::Symbol(tile_dim.symbol),
                            &Affine::dimension(others + position),
                        )
                    },
                ));
            } else {
                return None;
            }
        }
        if value.predicate.is_some() {
            return None;
        }
        // The buffer has one index along a tile dimension that the element does not depend on.
        let lane_key = |tile_dim: &RegisterTileDimension| match bound.has_symbol(tile_dim.symbol) {
            true => tile_dim.dimension[&leaf.statement].clone(),
            false => Affine::symbol(tile_dim.tile_start),
        };
        key.extend(tile_dims.iter().map(lane_key));
        let source = ArrayRef { array: element.array, subscripts };
        let index = panels
            .iter()
            .position(|panel| panel.element == source && panel.template.ty == value.ty);
        let index = index.unwrap_or_else(|| {
            let buffer = scheduler.scop.add_buffer("panel", value.ty, key.len());
            panels.push(Panel {
                element: source,
                template: value.clone(),
                users: Vec::new(),
                buffer,
            });
            panels.len() - 1
        });
        let panel = &mut panels[index];
        *value.array_ref_mut()? = tile_buffer_ref(panel.buffer, &key, tile_dims);
        let user = BufferUser { statement: leaf.statement, key, writes: value.is_store() };
        if !panel.users.contains(&user) {
            panel.users.push(user);
        }
    }
    Some(())
}

/// Whether no element that is written is both in a panel and reached in another way.
fn are_disjoint(tile: &ScheduleTree, panels: &[Panel], tiling: &TileCandidate) -> Result<bool> {
    let is_written = |panel: &Panel| panel.users.iter().any(|user| user.writes);
    let remaining: Vec<_> = tile
        .leaves()
        .flat_map(|leaf| leaf.body.accesses().map(|item| (leaf.statement, item)))
        .collect();
    for (index, panel) in panels.iter().enumerate() {
        let others =
            panels[..index].iter().filter(|other| other.element.array == panel.element.array);
        if others.into_iter().any(|other| is_written(other) || is_written(panel)) {
            return Ok(false);
        }
        for (statement, (value, element)) in &remaining {
            if element.array != panel.element.array || !(value.is_store() || is_written(panel)) {
                continue;
            }
            let instances = tile_instances(tiling)?;
            let touched = crate::ir::sets::image(&instances.0[statement], &element.subscripts)?;
            for user in &panel.users {
                let buffered = panel.element.map(|subscript| subscript.at(&user.key));
                let buffered =
                    crate::ir::sets::image(&instances.0[&user.statement], &buffered.subscripts)?;
                if !buffered.is_disjoint(&touched)? {
                    return Ok(false);
                }
            }
        }
    }
    Ok(true)
}

fn wrap_in_local_buffer(
    scheduler: &mut Scheduler,
    panel: Panel,
    tile_dims: &[RegisterTileDimension],
    path: &SchedulePath,
    mut body: ScheduleTree,
) -> ScheduleTree {
    let rank = panel.users[0].key.len();
    let others = rank - tile_dims.len();
    let dimensions: Vec<Affine> = (0..rank).map(Affine::dimension).collect();
    let buffered = tile_buffer_ref(panel.buffer, &dimensions, tile_dims);
    let copy = add_copy(
        scheduler,
        Body::copy(panel.element.clone(), buffered.clone(), &panel.template),
        rank,
    );
    // A panel of one element for each lane is a tile's remainder, and not worth vector code.
    let is_small = tile_dims.len() > 1;
    let mut transfer = |statement_body: Body| {
        let block =
            ScheduleTree::Block(vec![Leaf { statement: copy, body: Rc::new(statement_body) }]);
        match is_small {
            true => copy_loops(scheduler, copy, 0..rank, block),
            false => lane_copy(scheduler, copy, block, &tile_dims[0], path),
        }
    };
    let fill =
        Box::new(transfer(Body::copy(panel.element.clone(), buffered.clone(), &panel.template)));
    let is_written = panel.users.iter().any(|user| user.writes);
    let drain = is_written
        .then(|| Box::new(transfer(Body::copy(buffered, panel.element, &panel.template))));
    let layout = (0..others)
        .map(BufferExtent::Key)
        .chain(tile_dims.iter().map(|tile_dim| BufferExtent::RegisterTile(tile_dim.size)));
    let mut local_buffer = LocalBuffer {
        buffer: panel.buffer,
        copy,
        users: panel.users,
        copy_in: fill,
        copy_out: drain,
        layout: layout.collect(),
    };
    super::buffer_masks::add_store_masks(&mut scheduler.scop, &mut local_buffer, &mut body);
    ScheduleTree::LocalBuffer(local_buffer, Box::new(body))
}

/// Adds a statement that exists only within a local buffer.
pub fn add_copy(scheduler: &mut Scheduler, statement_body: Body, rank: usize) -> StmtId {
    let dim = |position| IterationDimension {
        name: "c".to_owned(),
        in_source: Affine::dimension(position),
        trip_count: TripCount::unknown(),
    };
    scheduler.scop.statements.push(Statement {
        name: format!("copy{}", scheduler.scop.statements.len()),
        domain: Affine::from(0).zero(rank),
        dimensions: (0..rank).map(dim).collect(),
        loops: Vec::new(),
        body: statement_body,
    })
}

pub fn copy_loops(
    scheduler: &mut Scheduler,
    copy: StmtId,
    dimensions: std::ops::Range<usize>,
    body: ScheduleTree,
) -> ScheduleTree {
    dimensions.rfold(body, |body, dimension| {
        ScheduleLoop::new(scheduler.create_symbol("c"), &along(copy, dimension), 1, LoopKind::Short)
            .around(body)
    })
}

/// Runs a copy whose last dimension covers one tile of `template`.
pub fn lane_copy(
    scheduler: &mut Scheduler,
    copy: StmtId,
    block: ScheduleTree,
    template: &RegisterTileDimension,
    path: &SchedulePath,
) -> ScheduleTree {
    let last = scheduler.scop.statements[copy].rank() - 1;
    let mut current = RegisterTileDimension {
        tile_start: template.tile_start,
        ..create_tile_dimension(&along(copy, last), scheduler.create_symbol("c"), template.size, 1)
    };
    let mut body = copy_loops(scheduler, copy, 0..last, block);
    let inside = path.with(&current.dimension, current.symbol);
    // Jammed dimensions are copied as vectors too, where whole ones fit.
    let widest = vector_width(scheduler, &body, &inside, current.symbol);
    current.width = widest.min(1 << template.size.trailing_zeros());
    if current.width > 1 {
        unroll_for_transposes(scheduler, &mut body, &inside, &current);
    }
    if current.size <= 2 * i64::from(current.width) || body.as_perfect_nest().is_some() {
        return RegisterTile::new(vec![current]).around(body);
    }
    // Transposing is much code, so one vector of rows goes at a time.
    let current = create_tile_dimension(
        &current.dimension,
        current.symbol,
        current.width.into(),
        current.width,
    );
    ScheduleLoop { grid: Some(template.tile_start), ..current.tile_loop() }
        .around(RegisterTile::new(vec![current]).around(body))
}

pub fn along(statement: StmtId, dimension: usize) -> ScheduleDimension {
    Rc::new(BTreeMap::from([(statement, Affine::dimension(dimension))]))
}

/// The buffer's element for a key that ends with the tile dimensions.
pub fn tile_buffer_ref(
    buffer: ArrayId,
    key: &[Affine],
    tile_dims: &[RegisterTileDimension],
) -> ArrayRef {
    let (others, values) = key.split_at(key.len() - tile_dims.len());
    let offsets = values
        .iter()
        .zip(tile_dims)
        .map(|(value, tile_dim)| value.clone() - Affine::symbol(tile_dim.tile_start));
    ArrayRef { array: buffer, subscripts: others.iter().cloned().chain(offsets).collect() }
}
