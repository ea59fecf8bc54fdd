//! Schedule trees in the source's order, with or without lanes along one loop.

use std::collections::BTreeMap;
use std::rc::Rc;

use isl_sys::{DimType, Map, Result, Set};

use super::analysis::LoopAnalysis;
use super::lane_storage::{LaneStorage, PhaseLeaves};
use crate::analysis::loop_forest::LoopSpan;
use crate::ir::{Affine, LoopId, Scop, StmtId, Symbol, Type};
use crate::schedule::search::create_tile_dimension;
use crate::schedule::tree::{
    Leaf, LoopKind, RegisterTile, RegisterTileDimension, Remainder, ScheduleDimension,
    ScheduleLoop, ScheduleTree, Subdomain,
};

/// A serial phase is unrolled over the lanes up to this many instructions.
const MAX_UNROLLED_SERIAL_INSTRUCTIONS: usize = 1200;

/// How many iterations run at once.
#[derive(Clone, Copy, Debug)]
pub struct VectorShape {
    pub width: u32,
    /// The number of vectors whose instructions are interleaved.
    pub vector_count: u32,
}

impl VectorShape {
    fn lane_count(self) -> i64 {
        (self.width * self.vector_count).into()
    }
}

pub fn get_loop_variable(scop: &Scop, id: LoopId) -> Symbol {
    let name = &scop.loops[id].name;
    Symbol::numbered(if name.is_empty() { "i" } else { name }, id.index() + 1)
}

fn build_dimension(
    statements: impl IntoIterator<Item = StmtId>,
    depth: usize,
) -> ScheduleDimension {
    Rc::new(statements.into_iter().map(|id| (id, Affine::dimension(depth))).collect())
}

/// The source loop at `depth` around `body`.
pub fn wrap_in_source_loop(
    scop: &Scop,
    depth: usize,
    kind: LoopKind,
    body: ScheduleTree,
) -> ScheduleTree {
    let statements = body.statements();
    let first = statements.first().expect("a loop body has a statement");
    let variable = get_loop_variable(scop, scop.statements[*first].loops[depth].0);
    ScheduleLoop::new(variable, &build_dimension(statements, depth), 1, kind).around(body)
}

/// `leaves` inside their source loops from `depth` on.
fn nest_leaves(scop: &Scop, leaves: &[Leaf], depth: usize, kind: LoopKind) -> ScheduleTree {
    let loop_of = |leaf: &Leaf| scop.statements[leaf.statement].loops.get(depth).map(|(id, _)| *id);
    let parts =
        leaves.chunk_by(|a, b| loop_of(a) == loop_of(b)).map(|part| match loop_of(&part[0]) {
            None => ScheduleTree::Block(part.to_vec()),
            Some(_) => {
                wrap_in_source_loop(scop, depth, kind, nest_leaves(scop, part, depth + 1, kind))
            }
        });
    ScheduleTree::sequence(parts)
}

/// Builds the vector form of one loop.
pub struct VectorLoopBuilder<'a> {
    pub scop: &'a mut Scop,
    pub analysis: &'a LoopAnalysis,
    /// The loop as the source has it, which runs the iterations that fill no tile.
    pub scalar_loop: &'a ScheduleTree,
}

impl VectorLoopBuilder<'_> {
    /// The tiles alone, for the cost model.
    pub fn build_hot_path(&mut self, shape: VectorShape) -> ScheduleTree {
        let (lanes, mut leaves) = self.build_leaves(shape);
        leaves.copy_out.clear();
        let body = self.build_tile_body(&lanes, &leaves);
        lanes.tile_loop().around(ScheduleTree::sequence(body))
    }

    /// What does not fill a tile of `shape` runs one vector at a time, and then one lane.
    pub fn build(&mut self, shape: VectorShape) -> Result<ScheduleTree> {
        let remainder = match shape.vector_count {
            1 => self.scalar_loop.clone(),
            _ => self.build(VectorShape { vector_count: 1, ..shape })?,
        };
        let (lanes, leaves) = self.build_leaves(shape);
        let mut body = self.build_tile_body(&lanes, &leaves);
        body.extend(self.cover_serial_statements(&lanes, &body));
        if !leaves.copy_out.is_empty() {
            let copies = self.run_serially(&leaves.copy_out);
            let filter = select_last_iterations(self.scop, &self.analysis.span, &leaves.copy_out)?;
            body.push(ScheduleTree::Filter(filter, Box::new(copies)));
        }
        let remainder = Remainder::Separate(Box::new(remainder));
        let tiles = RegisterTile { dimensions: Vec::new(), remainder };
        Ok(lanes.tile_loop().around(tiles.around(ScheduleTree::sequence(body))))
    }

    fn build_leaves(&mut self, shape: VectorShape) -> (RegisterTileDimension, PhaseLeaves) {
        let span = &self.analysis.span;
        let variable = get_loop_variable(self.scop, span.id);
        let dimension = build_dimension(span.statement_ids(), span.depth);
        let lanes = RegisterTileDimension {
            tile_start: variable.derive(&format!("x{}", shape.lane_count())),
            ..create_tile_dimension(&dimension, variable, shape.lane_count(), shape.width)
        };
        let storage = LaneStorage {
            scop: self.scop,
            analysis: self.analysis,
            lane_count: lanes.size,
            lane_index: Affine::dimension(span.depth) - Affine::symbol(lanes.tile_start),
            mask_type: Type::Int { bits: (256 / shape.width).clamp(8, 64) },
        };
        (lanes, storage.build_leaves())
    }

    fn build_tile_body(
        &self,
        lanes: &RegisterTileDimension,
        leaves: &PhaseLeaves,
    ) -> Vec<ScheduleTree> {
        let inner_depth = self.analysis.span.depth + 1;
        let run_in_lanes = |leaves: &[Leaf], width| self.run_in_lanes(lanes, leaves, width);
        let can_unroll = |leaves: &[Leaf]| {
            let size: usize = leaves.iter().map(|leaf| leaf.body.instructions.len()).sum();
            size * lanes.size as usize <= MAX_UNROLLED_SERIAL_INSTRUCTIONS
                && leaves
                    .iter()
                    .all(|leaf| self.scop.statements[leaf.statement].rank() == inner_depth)
        };
        let copy_in =
            (!leaves.copy_in.is_empty()).then(|| run_in_lanes(&leaves.copy_in, lanes.width));
        let phases = leaves.phases.iter().map(|(phase, leaves)| match phase.is_serial() {
            false => run_in_lanes(leaves, lanes.width),
            true if can_unroll(leaves) => run_in_lanes(leaves, 1),
            true => self.run_serially(leaves),
        });
        copy_in.into_iter().chain(phases).collect()
    }

    /// Lowering takes a tile to be full if the statements in its register tiles are. Returns a
    /// register tile of empty leaves for the statements that no register tile of `parts` has.
    fn cover_serial_statements(
        &self,
        lanes: &RegisterTileDimension,
        parts: &[ScheduleTree],
    ) -> Option<ScheduleTree> {
        let tiles = parts.iter().filter(|part| matches!(part, ScheduleTree::RegisterTile(..)));
        let covered: Vec<StmtId> = tiles.flat_map(ScheduleTree::statements).collect();
        let others = self.analysis.span.statement_ids().filter(|id| !covered.contains(id));
        let leaves: Vec<_> =
            others.map(|statement| Leaf { statement, body: Rc::default() }).collect();
        (!leaves.is_empty()).then(|| self.run_in_lanes(lanes, &leaves, 1))
    }

    fn run_in_lanes(
        &self,
        lanes: &RegisterTileDimension,
        leaves: &[Leaf],
        width: u32,
    ) -> ScheduleTree {
        let dimensions = vec![RegisterTileDimension { width, ..lanes.clone() }];
        let body = nest_leaves(self.scop, leaves, self.analysis.span.depth + 1, LoopKind::Short);
        RegisterTile { dimensions, remainder: Remainder::Absent }.around(body)
    }

    fn run_serially(&self, leaves: &[Leaf]) -> ScheduleTree {
        let depth = self.analysis.span.depth;
        let body = nest_leaves(self.scop, leaves, depth + 1, LoopKind::Sequential);
        wrap_in_source_loop(self.scop, depth, LoopKind::Short, body)
    }
}

/// The instances of each leaf that no later iteration of `span` repeats. In a full tile they are in
/// the last lane.
fn select_last_iterations(
    scop: &Scop,
    span: &LoopSpan,
    leaves: &[Leaf],
) -> Result<BTreeMap<StmtId, Subdomain>> {
    let select = |leaf: &Leaf| {
        let statement = &scop.statements[leaf.statement];
        let all_pairs = Map::universe(statement.domain.get_space().map_from_set());
        let to_earlier =
            (0..statement.rank()).fold(all_pairs, |pairs, index| match index == span.depth {
                true => pairs.order_gt(DimType::In, index, DimType::Out, index),
                false => pairs.equate(DimType::In, index, DimType::Out, index),
            });
        let repeated: Set = statement.domain.clone().apply(to_earlier);
        let instances = statement.domain.clone().subtract(repeated).coalesce().checked()?;
        Ok((
            leaf.statement,
            Subdomain {
                instances,
                trip_counts: statement
                    .dimensions
                    .iter()
                    .map(|dimension| dimension.trip_count.clone())
                    .collect(),
            },
        ))
    };
    leaves.iter().map(select).collect()
}
