//! Keeps the empty lanes of a padded register tile from raising floating-point exceptions.
//!
//! Where the tile's instances form a box, each buffer's padding is filled with copies of the first
//! lane, so an empty lane repeats an instance of the source at no cost in the tile. Elsewhere, as on
//! the diagonal of a triangle, no choice of padding does that. There the operations that may raise
//! an exception get the lane's validity as their predicate.

use std::collections::BTreeMap;
use std::rc::Rc;

use isl_sys::{Result, Set};

use super::{AstNode, LoweringContext};
use crate::ir::{
    Affine, ArrayId, ArrayRef, BinaryOp, Body, Expr, ExprOp, Instruction, InstructionId,
    IntPredicate, Opcode, Operation, Symbol, Type, sets,
};
use crate::schedule::Instances;
use crate::schedule::tree::{
    Leaf, LocalBuffer, LoopKind, RegisterTileDimension, ScheduleDimension, ScheduleLoop,
    ScheduleTree,
};

/// For each buffer whose padding must be filled, the tile dimensions along which it is padded.
pub type PaddingRequests = BTreeMap<ArrayId, Vec<RegisterTileDimension>>;

impl<'a> LoweringContext<'a> {
    /// Returns the dimensions of the padded `tile` whose empty lanes need predicates.
    pub(super) fn protect_empty_lanes(
        &self,
        tile: &ScheduleTree,
        dimensions: &[RegisterTileDimension],
    ) -> Result<Vec<RegisterTileDimension>> {
        let (mut may_raise, mut has_lane_index) = (false, false);
        self.instances.for_each_leaf(tile, &self.path, &mut |leaf, _, path| {
            for instruction in &path.bind(self.scop, leaf).instructions {
                may_raise |= instruction.may_raise_exception();
                has_lane_index |= matches!(&instruction.opcode, Opcode::Index(index)
                    if dimensions.iter().any(|dimension| index.has_symbol(dimension.symbol)));
            }
            Ok(())
        })?;
        if !may_raise {
            return Ok(Vec::new());
        }
        if has_lane_index || !self.is_box(tile, dimensions)? {
            return Ok(dimensions.to_vec());
        }
        let requests =
            self.enclosing_buffers.iter().map(|(local, _)| (local.buffer, dimensions.to_vec()));
        self.padding_requests.borrow_mut().extend(requests);
        Ok(Vec::new())
    }

    /// Whether each dimension has a set of valid lanes, the first among them, such that the instances
    /// are their product and the enclosing buffers are filled in no other lane.
    fn is_box(&self, tile: &ScheduleTree, dimensions: &[RegisterTileDimension]) -> Result<bool> {
        let Some(nonempty) = self.instances.params() else { return Ok(true) };
        let nonempty = nonempty.intersect(&self.known);
        let mut product = nonempty.clone();
        for dimension in dimensions {
            let lane = self.instances.within(&dimension.dimension, dimension.symbol, 1)?;
            let valid = lane.params().expect("the tile has instances");
            let symbol = Affine::symbol(dimension.symbol);
            let mut required = symbol.within(dimension.tile_start, 1, 0).params();
            for (local, filled) in &self.enclosing_buffers {
                let Some(key) = find_lane_key(local, dimension) else { continue };
                let filled_lanes =
                    Affine::dimension(key).within(dimension.symbol, 1, sets::rank(filled)?);
                required = required.union(filled_lanes.intersect(filled).params());
            }
            if !required
                .intersect(get_lane_range(dimension))
                .intersect(&nonempty)
                .is_subset(&valid)?
            {
                return Ok(false);
            }
            product = product.intersect(valid);
        }
        let mut is_product = true;
        self.instances.for_each_leaf(tile, &self.path, &mut |leaf, instances, path| {
            let mut instances = instances.clone();
            for (dimension, symbol) in &path.0[self.path.0.len()..] {
                let fixed = dimension[&leaf.statement].within(*symbol, 1, sets::rank(&instances)?);
                instances = instances.intersect(fixed);
            }
            let valid = instances.params();
            let symbols = dimensions.iter().map(|dimension| dimension.symbol);
            let executed = sets::project_out_symbols(valid.clone(), symbols);
            is_product &= executed.intersect(&product).is_subset(&valid)?;
            Ok(())
        })?;
        Ok(is_product)
    }

    /// Fills the padding of `local`, in a context whose instances are the copies that have filled
    /// the rest of one tile.
    pub(super) fn lower_padding(&self, local: &LocalBuffer) -> Result<Vec<AstNode>> {
        let dimensions = self.padding_requests.borrow().get(&local.buffer).cloned();
        let Some(mut filled) = self.instances.0.get(&local.copy).cloned() else {
            return Ok(Vec::new());
        };
        let (rank, (template, target)) = (sets::rank(&filled)?, get_copy_target(local));
        let mut nodes = Vec::new();
        for dimension in dimensions.iter().flatten() {
            let Some(key) = find_lane_key(local, dimension) else { continue };
            let mut first_lane: Vec<Affine> = (0..rank).map(Affine::dimension).collect();
            first_lane[key] = Affine::symbol(dimension.tile_start);
            let all_lanes =
                Affine::dimension(key).within(dimension.tile_start, dimension.size, rank);
            let padded = filled
                .clone()
                .apply(sets::function_map(&first_lane, rank).reverse())
                .intersect(all_lanes);
            let padding = padded.clone().subtract(&filled).coalesce();
            filled = padded.union(filled).coalesce();

            let source = target.map(|subscript| subscript.at(&first_lane));
            let body = Rc::new(Body::copy(source, target.clone(), template));
            let block = ScheduleTree::Block(vec![Leaf { statement: local.copy, body }]);
            let tree = (0..rank).rfold(block, |body, key| {
                let along = ScheduleDimension::new([(local.copy, Affine::dimension(key))].into());
                ScheduleLoop::new(Symbol::numbered("pad", key), &along, 1, LoopKind::Short)
                    .around(body)
            });
            let instances = Instances([(local.copy, padding)].into());
            nodes.extend(Self { instances, ..self.clone() }.lower(&tree)?);
        }
        Ok(nodes)
    }

    /// The subtree of the copy-in of `local` that fills one tile.
    pub(super) fn find_tile_copy(&self, local: &'a LocalBuffer) -> Option<&'a ScheduleTree> {
        let requests = self.padding_requests.borrow();
        let dimensions = requests.get(&local.buffer)?;
        let inner = local.copy_in.nodes().into_iter().find_map(|node| match node {
            ScheduleTree::ScheduleLoop(header, body)
                if dimensions.iter().any(|dimension| dimension.tile_start == header.variable) =>
            {
                Some(&**body)
            }
            _ => None,
        });
        Some(inner.unwrap_or(&local.copy_in))
    }

    /// `body`, which is `leaf` in terms of the symbols, with predicates for the empty lanes.
    pub(super) fn predicate_empty_lanes(&self, leaf: &Leaf, body: Body) -> Result<Body> {
        if self.predicated_dimensions.is_empty() {
            return Ok(body);
        }
        let mut valid = self.instances.0[&leaf.statement].clone();
        let mut executed = valid.clone().params().intersect(&self.known);
        for dimension in &self.predicated_dimensions {
            let lane = dimension.dimension[&leaf.statement].within(
                dimension.symbol,
                1,
                sets::rank(&valid)?,
            );
            valid = valid.intersect(lane);
            executed = executed.intersect(get_lane_range(dimension));
        }
        let condition = Expr::from_set(&valid.params().gist(&executed).coalesce())?;
        if condition == Expr::TRUE {
            return Ok(body);
        }
        let mut predicated = Body::default();
        let is_valid = build_condition(&mut predicated, &condition);
        let is_varying = body.compute_transitive_users(|instruction| {
            let follows = |dimension: &RegisterTileDimension| {
                instruction.functions().iter().any(|function| function.has_symbol(dimension.symbol))
            };
            self.predicated_dimensions.iter().any(follows)
        });
        let mut renamed: Vec<InstructionId> = Vec::new();
        for (id, instruction) in body.instructions.iter_enumerated() {
            let mut instruction = instruction.with_inputs(|input| renamed[input.index()]);
            if is_varying[id] && instruction.may_raise_exception() {
                let conjoin = |predicate| {
                    let and = Operation::Binary(BinaryOp::And);
                    predicated.instructions.push(Instruction::compute(
                        and,
                        vec![is_valid, predicate],
                        Type::BOOL,
                    ))
                };
                instruction.predicate = Some(instruction.predicate.map_or(is_valid, conjoin));
            }
            renamed.push(predicated.instructions.push(instruction));
        }
        Ok(predicated)
    }
}

/// The values of the symbol of `dimension` in one tile.
fn get_lane_range(dimension: &RegisterTileDimension) -> Set {
    Affine::symbol(dimension.symbol).within(dimension.tile_start, dimension.size, 0).params()
}

/// The store with which the copy-in of `local` writes a value to the buffer.
fn get_copy_target(local: &LocalBuffer) -> (&Instruction, &ArrayRef) {
    let mut accesses = local.copy_in.leaves().flat_map(|leaf| leaf.body.accesses());
    accesses.find(|(access, _)| access.is_store()).expect("a copy stores")
}

/// The dimension of the copy of `local` that runs through the lanes of `dimension`.
fn find_lane_key(local: &LocalBuffer, dimension: &RegisterTileDimension) -> Option<usize> {
    get_copy_target(local).1.subscripts.iter().find_map(|subscript| {
        let (key, _) = subscript.dimensions().next()?;
        (*subscript == Affine::dimension(key) - Affine::symbol(dimension.tile_start)).then_some(key)
    })
}

/// Appends `condition` to `body`, as comparisons of indices so that it can be widened.
fn build_condition(body: &mut Body, condition: &Expr) -> InstructionId {
    let mut build_index = |value: Affine, ty| {
        body.instructions.push(Instruction::new(Opcode::Index(value), Vec::new(), ty))
    };
    let (operation, operands) = match condition {
        Expr::Binary(op @ (ExprOp::Le | ExprOp::Eq), left, right) => {
            let predicate = if *op == ExprOp::Le { IntPredicate::Sle } else { IntPredicate::Eq };
            let operands = [left, right]
                .map(|side| build_index(Affine::from(&**side), Type::Int { bits: 64 }));
            (Operation::IntCompare(predicate), operands)
        }
        Expr::Binary(op @ (ExprOp::And | ExprOp::Or), left, right) => {
            let op = if *op == ExprOp::And { BinaryOp::And } else { BinaryOp::Or };
            (Operation::Binary(op), [left, right].map(|side| build_condition(body, side)))
        }
        other => return build_index(Affine::from(other), Type::BOOL),
    };
    body.instructions.push(Instruction::compute(operation, operands.into(), Type::BOOL))
}
