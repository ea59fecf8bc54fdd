//! Register tiles: a vector dimension, and perhaps a jammed one, across independent outputs, with the
//! sequential loops inside. The same search covers products, row sums, line solvers and transposes.

use isl_sys::Result;

use super::Scheduler;
use super::dimensions::LegalDimension;
use super::search::{SearchContext, create_tile_dimension};
use super::subgraph::DependenceSubgraph;
use super::transformations::Cluster;
use super::tree::{
    LoopKind, RegisterTile, RegisterTileDimension, Remainder, ScheduleLoop, SchedulePath,
    ScheduleTree,
};
use crate::cost::select_tile_sizes;
use crate::ir::Scop;
use crate::ir::{Expr, Stride, Symbol};
use crate::schedule::interchange::innermost_stride_cost;
use crate::schedule::local_buffer::buffer_tile;
use crate::schedule::packing::pack_tile;
use crate::schedule::search::schedule_subgraph;

/// A parallel dimension and the symbol that stands for its value.
#[derive(Clone)]
pub struct ParallelDimension {
    pub legal: LegalDimension,
    pub symbol: Symbol,
    /// Whether the inner loops run alike for all its values, so that it can be a tile dimension.
    is_uniform: bool,
}

/// The parts of one candidate.
pub struct TileCandidate<'a> {
    pub subgraph: &'a DependenceSubgraph,
    /// The jammed dimension, if any, then the vector dimension.
    pub dimensions: Vec<RegisterTileDimension>,
    /// The other parallel dimensions, outermost first.
    pub outer: Vec<&'a ParallelDimension>,
    pub body: ScheduleTree,
}

impl TileCandidate<'_> {
    /// The path to the tile.
    pub fn path(&self) -> SchedulePath {
        let fix = |path: SchedulePath, item: &&ParallelDimension| {
            path.with(&item.legal.dimension, item.symbol)
        };
        self.outer.iter().fold(self.subgraph.fixed.clone(), fix)
    }

    pub fn tile(&self) -> ScheduleTree {
        RegisterTile::new(self.dimensions.clone()).around(self.body.clone())
    }

    /// Where a tile of many vectors is not full, one vector runs at a time.
    fn tile_with_narrow_remainder(&self) -> ScheduleTree {
        let [wide] = self.dimensions.as_slice() else { return self.tile() };
        if !wide.has_vector_remainder() {
            return self.tile();
        }
        let narrow = RegisterTileDimension {
            tile_start: wide.tile_start.derive("edge"),
            size: wide.width.into(),
            ..wide.clone()
        };
        let edge =
            narrow.tile_loop().around(RegisterTile::new(vec![narrow]).around(self.body.clone()));
        RegisterTile {
            dimensions: self.dimensions.clone(),
            remainder: Remainder::Separate(Box::new(edge)),
        }
        .around(self.body.clone())
    }
}

pub fn wrap_in_loops<'a>(
    loops: impl DoubleEndedIterator<Item = &'a ParallelDimension>,
    body: ScheduleTree,
) -> ScheduleTree {
    loops.rfold(body, |body, item| {
        ScheduleLoop::new(item.symbol, &item.legal.dimension, 1, LoopKind::Independent).around(body)
    })
}

pub fn propose_register_tile(
    scheduler: &mut Scheduler,
    cluster: &Cluster,
) -> Result<Vec<ScheduleTree>> {
    let Cluster { subgraph, legal_dimensions, .. } = *cluster;
    let hottest = subgraph.hottest_subset();
    let mut legal_dimensions: Vec<&LegalDimension> =
        legal_dimensions.iter().filter(|legal| legal.is_parallel).collect();
    legal_dimensions.sort_by_key(|legal| {
        std::cmp::Reverse(innermost_stride_cost(
            &scheduler.scop,
            hottest,
            legal.iteration_dimension,
            SearchContext::Open,
        ))
    });
    let (mut inside, mut parallel) = (subgraph.clone(), Vec::new());
    for legal in legal_dimensions {
        if inside.spans(&legal.dimension) {
            let symbol = scheduler.create_loop_variable(subgraph, &legal.dimension);
            inside = inside.fix(&legal.dimension, symbol)?;
            parallel.push(ParallelDimension { legal: legal.clone(), symbol, is_uniform: false });
        }
    }
    if parallel.is_empty() || hottest.binding.free().count() < 2 {
        return Ok(Vec::new());
    }
    let is_streamed = |item: &ParallelDimension| {
        innermost_stride_cost(
            &scheduler.scop,
            hottest,
            item.legal.iteration_dimension,
            SearchContext::Open,
        ) == 0
    };
    if !inside.has_free_dimensions() && parallel.iter().any(is_streamed) {
        return Ok(Vec::new());
    }
    for item in &mut parallel {
        item.is_uniform = inside.is_uniform_in(item.symbol)?;
    }
    let body = schedule_subgraph(scheduler, &inside, SearchContext::InRegisterTile)?;
    body.clone().for_each_leaf(&inside.fixed, &mut |leaf, path| {
        for item in &mut parallel {
            item.is_uniform &= !path.singles_out(&scheduler.scop, leaf.statement, item.symbol);
        }
    });
    let usable = || parallel.iter().filter(|item| item.is_uniform);
    let mut best: Option<(f64, ScheduleTree)> = None;
    for vector in usable() {
        let width = vector_width(scheduler, &body, &inside.fixed, vector.symbol);
        let others = usable().filter(|item| item.symbol != vector.symbol);
        for jammed in others.map(Some).chain([None]) {
            let tile_dims: Vec<RegisterTileDimension> = (jammed
                .map(|item| (item, 1))
                .into_iter()
                .chain([(vector, width)]))
            .map(|(item, width)| {
                create_tile_dimension(&item.legal.dimension, item.symbol, width.into(), width)
            })
            .collect();
            let is_outer = |item: &&ParallelDimension| {
                tile_dims.iter().all(|tile_dim| tile_dim.symbol != item.symbol)
            };
            let outer = parallel.iter().filter(is_outer).collect();
            let tiling =
                TileCandidate { subgraph, dimensions: tile_dims, outer, body: body.clone() };
            if let Some(tree) = complete_candidate(scheduler, tiling)? {
                let cost = scheduler.cost_model().estimate_cost(subgraph, &tree).total();
                // Earlier vector dimensions are the more strided, so a tie goes to the later.
                if best.as_ref().is_none_or(|(min, _)| cost <= *min) {
                    best = Some((cost, tree));
                }
            }
        }
    }
    Ok(best.into_iter().map(|(_, tree)| tree).collect())
}

/// Chooses the candidate's sizes, buffers and cache tiles.
fn complete_candidate(
    scheduler: &mut Scheduler,
    mut tiling: TileCandidate,
) -> Result<Option<ScheduleTree>> {
    let has_loops = tiling.body.loops().next().is_some();
    if tiling.dimensions.len() == 2 && has_loops {
        return pack_tile(scheduler, tiling);
    }
    let is_buffered = has_loops && revisits_elements(&scheduler.scop, &tiling);
    let buffered =
        if is_buffered { buffer_tile(scheduler, &tiling.tile(), &tiling)? } else { None };
    if buffered.is_none() {
        let path = tiling.path().inside(&tiling.tile());
        unroll_for_transposes(scheduler, &mut tiling.body, &path, &tiling.dimensions[0]);
    }
    let Some(tile_dims) = select_tile_sizes(
        scheduler.cost_model(),
        &tiling,
        &buffered.clone().unwrap_or_else(|| tiling.tile()),
    ) else {
        return Ok(None);
    };
    tiling.dimensions = tile_dims;
    let tile =
        if buffered.is_some() { buffer_tile(scheduler, &tiling.tile(), &tiling)? } else { None };
    let tile = tile.unwrap_or_else(|| tiling.tile_with_narrow_remainder());
    let tree =
        tiling.dimensions.iter().rfold(tile, |body, tile_dim| tile_dim.tile_loop().around(body));
    Ok(Some(wrap_in_loops(tiling.outer.iter().copied(), tree)))
}

/// Whether the body's loops come back to the tile's elements often enough for a copy to be profitable.
fn revisits_elements(scop: &Scop, tiling: &TileCandidate) -> bool {
    let mut found = false;
    let outside = tiling.path().inside(&tiling.tile());
    tiling.body.clone().for_each_leaf(&outside, &mut |leaf, path| {
        let loops = &path.0[outside.0.len()..];
        let Some(((_, innermost), outer)) = loops.split_last() else { return };
        found |= path.bind(scop, leaf).accesses().any(|(_, array_ref)| {
            array_ref.has_symbol(tiling.dimensions[0].symbol)
                && array_ref.has_symbol(*innermost)
                && outer.iter().any(|(_, variable)| !array_ref.has_symbol(*variable))
        });
    });
    found
}

/// Unrolls each innermost loop that walks along rows which the vector lanes cross, so that
/// short row segments can be transposed in registers.
pub fn unroll_for_transposes(
    scheduler: &Scheduler,
    tree: &mut ScheduleTree,
    path: &SchedulePath,
    vector: &RegisterTileDimension,
) {
    let inside = path.inside(tree);
    if let ScheduleTree::ScheduleLoop(header, body) = tree
        && let ScheduleTree::Block(leaves) = &**body
    {
        let (across, along) = (Expr::Symbol(vector.symbol), Expr::Symbol(header.variable));
        let sizes = leaves.iter().flat_map(|leaf| {
            let statement_body = inside.bind(&scheduler.scop, leaf);
            let crossed = statement_body.accesses().filter_map(|(value, array_ref)| {
                let (array, bytes) =
                    (&scheduler.scop.arrays[array_ref.array], i64::from(value.ty.bytes()));
                let is_crossed =
                    ![0, bytes].map(Stride::Bytes).contains(&array.stride(array_ref, &across));
                let is_walked =
                    [bytes, -bytes].map(Stride::Bytes).contains(&array.stride(array_ref, &along));
                (is_crossed && is_walked)
                    .then(|| super::transposed_columns(scheduler.target, value.ty, vector.width))?
            });
            crossed.collect::<Vec<_>>()
        });
        let moves = |leaf: &super::tree::Leaf| {
            path.binding(&scheduler.scop, leaf.statement)
                .pivot(&header.dimension[&leaf.statement])
                .is_some()
        };
        if let Some(size) = sizes.max().filter(|_| leaves.iter().all(moves)) {
            let tile_dim =
                create_tile_dimension(&header.dimension, header.variable, size.into(), 1);
            *tree = tile_dim
                .tile_loop()
                .around(RegisterTile::new(vec![tile_dim]).around((**body).clone()));
        }
        return;
    }
    for child in tree.children_mut() {
        unroll_for_transposes(scheduler, child, &inside, vector);
    }
}

/// The number of lanes in a vector along `symbol`: 1 if something there has no vector form.
pub fn vector_width(
    scheduler: &Scheduler,
    body: &ScheduleTree,
    path: &SchedulePath,
    symbol: Symbol,
) -> u32 {
    let mut width = scheduler.target.vector_bytes.max(1);
    body.clone().for_each_leaf(path, &mut |leaf, path| {
        width = width.min(crate::cost::vector_width(
            &path.bind(&scheduler.scop, leaf),
            symbol,
            scheduler.target,
        ));
    });
    width
}
