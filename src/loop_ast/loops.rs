//! Lowers one loop of the schedule: its bounds, its stride and the references promoted around it.

use isl_sys::{Result, Set};

use super::{AstNode, ForLoop, LoweringContext, guards, peel};
use crate::ir::{Affine, BoundSet, Expr, ExprOp, Range, sets};
use crate::schedule::tree::{LoopKind, ScheduleLoop, ScheduleTree};

impl LoweringContext<'_> {
    /// The values of the loop's schedule dimension, and the bounds of its variable.
    pub(super) fn compute_range(&self, header: &ScheduleLoop) -> Result<Option<(Set, Range)>> {
        let values = self
            .instances
            .0
            .iter()
            .map(|(id, set)| sets::image(set, std::slice::from_ref(&header.dimension[id])));
        let Some(values) = sets::union(values.collect::<Result<Vec<_>>>()?) else {
            return Ok(None);
        };
        let values = sets::simplified(values, &self.known)?;
        let Range { mut lower, upper } = Range::of(&values)?;
        if let Some(grid) = header.grid.map(Affine::symbol) {
            // The bounds of a union may be loose, and no instance lies before the grid's start.
            if values.n_basic_set()? > 1 {
                lower = lower.apply(ExprOp::Max, grid.to_expr());
            }
            let nodes =
                (Affine::from(&lower) - &grid).to_expr().apply(ExprOp::FloorDiv, header.step);
            lower = (Affine::from(&nodes) * header.step + grid).to_expr();
        }
        Ok(Some((values, Range { lower, upper })))
    }

    pub(super) fn lower_loop(&self, tree: &ScheduleTree) -> Result<Vec<AstNode>> {
        let ScheduleTree::ScheduleLoop(header, body) = tree else {
            unreachable!("the caller matched a loop")
        };
        match header.kind {
            LoopKind::ParallelChunks(threshold, chunking) => {
                return self.lower_parallel_chunks(header, threshold, chunking, body);
            }
            LoopKind::WavefrontParallel(threshold) => {
                return self.lower_wavefront_tiles(tree, threshold);
            }
            _ => {}
        }
        let Some((values, Range { lower, upper })) = self.compute_range(header)? else {
            return Ok(Vec::new());
        };
        let stride = self.find_stride(header)?;
        let promoted = self.find_promotable_refs(tree)?;
        let mut inside = Self {
            instances: self.instances.within(&header.dimension, header.variable, header.step)?,
            known: self
                .known
                .clone()
                .intersect(derive_variable_constraints(header, &values, &lower)?)
                .remove_redundancies(),
            path: self.path.inside(tree),
            promoted: self.promoted.clone().into_iter().chain(promoted.clone()).collect(),
            ..self.clone()
        };
        let (lower, step) = match &stride {
            Some(stride) => {
                inside.known = inside.known.intersect(stride.build_constraint(header.variable));
                (stride.round_up(&lower), stride.step)
            }
            None => (lower, header.step),
        };
        let for_loop = ForLoop {
            variable: header.variable,
            lower,
            upper,
            step,
            is_entered: stride.is_none() && self.known.is_subset(&values.clone().params())?,
            max_span: BoundSet::along(&sets::hull(&values)?, 0)
                .shortest_span()
                .map(|(length, _)| length),
            hint: inside.choose_hint(header, body),
            interleave: inside.choose_interleave_count(header, body),
            body: inside.lower(body)?,
        };
        let interior = match stride {
            None => inside.lower_interior(header, body, &self.instances, &self.known)?,
            Some(_) => None,
        };
        let mut nodes = match interior {
            Some((common, steady)) => {
                peel::split_loop(for_loop, &common, steady, inside.lower(body)?)?
            }
            None if body.is_dimensionless_tile() => {
                guards::split_at_condition(for_loop).into_iter().map(AstNode::ForLoop).collect()
            }
            None => vec![AstNode::ForLoop(guards::fold_into_bound(for_loop))],
        };
        if !promoted.is_empty() {
            nodes.insert(0, AstNode::Block(self.create_widener().load_promoted(&promoted)));
            nodes.push(AstNode::Block(self.create_widener().store_promoted(&promoted)));
        }
        Ok(nodes)
    }
}

/// What the bounds say of the loop's variable.
pub(super) fn derive_variable_constraints(
    header: &ScheduleLoop,
    values: &Set,
    lower: &Expr,
) -> Result<Set> {
    let variable = Affine::symbol(header.variable);
    let start = header.grid.map_or_else(|| Affine::from(lower), Affine::symbol);
    let mut facts = Vec::new();
    for bound in sets::hull(values)?.into_iter().filter(Affine::has_dimensions) {
        // A loop on a grid may start up to a step before its first value.
        let is_lower = bound.dimensions().all(|(_, factor)| factor > 0);
        let slack = if is_lower && header.grid.is_some() { header.step - 1 } else { 0 };
        // An upper bound at a known distance from the start holds rounded down to whole steps.
        let length = (bound.clone() + Affine::dimension(0)).offset_from(&start);
        facts.push(
            bound.at(&[variable.clone() + slack])
                - length.map_or(0, |length| length.rem_euclid(header.step)),
        );
    }
    facts.extend(header.grid.map(|grid| variable.clone() - Affine::symbol(grid)));
    Ok(facts
        .iter()
        .fold(Affine::from(0).zero(0), |all, fact| all.intersect(fact.nonnegative(0)))
        .params())
}
