//! Separates the interior of an innermost loop, where all its statements run, from its boundaries.

use isl_sys::{DimType, Result, Set};

use super::{AstNode, ForLoop, LoopHint, LoweringContext};
use crate::ir::{Affine, BoundSet, ExprOp, Range, sets};
use crate::schedule::Instances;
use crate::schedule::tree::{ScheduleLoop, ScheduleTree};

impl LoweringContext<'_> {
    /// For the loop whose body this context lowers: the values at which every statement runs, if
    /// that is not all of them, and the body for those. `instances` and `known` are from outside the loop.
    pub(super) fn lower_interior(
        &self,
        header: &ScheduleLoop,
        body: &ScheduleTree,
        instances: &Instances,
        known: &Set,
    ) -> Result<Option<(BoundSet, Vec<AstNode>)>> {
        if self.choose_hint(header, body) == LoopHint::DisableVectorization
            || !matches!(body, ScheduleTree::Block(leaves) if leaves.len() > 1)
        {
            return Ok(None);
        }
        let values = instances.0.iter().map(|(id, set)| {
            Ok(sets::image(set, std::slice::from_ref(&header.dimension[id]))?
                .intersect_params(known))
        });
        let values = values.collect::<Result<Vec<Set>>>()?;
        let common =
            values[1..].iter().fold(values[0].clone(), |common, set| common.intersect(set));
        let mut is_everything = true;
        values
            .iter()
            .try_for_each(|set| set.is_subset(&common).map(|within| is_everything &= within))?;
        let parts = common.coalesce().gist_params(known).basic_sets()?;
        let [common] = parts.as_slice() else { return Ok(None) };
        if is_everything || common.dim(DimType::Div)? > 0 || common.is_empty()? {
            return Ok(None);
        }
        let variable = [Affine::symbol(header.variable)];
        let facts = sets::inequalities(common)?
            .into_iter()
            .map(|bound| bound.at(&variable).nonnegative(0).params());
        let steady = Self {
            known: facts.fold(self.known.clone(), |all, fact| all.intersect(fact)),
            ..self.clone()
        };
        Ok(Some((BoundSet::of(common)?, steady.lower(body)?)))
    }
}

/// `original` as three loops. `epilogue_body` is another copy of its body.
pub fn split_loop(
    original: ForLoop,
    common: &BoundSet,
    steady: Vec<AstNode>,
    epilogue_body: Vec<AstNode>,
) -> Result<Vec<AstNode>> {
    let Range { lower, upper } = common.range()?;
    let end = original.upper.clone().apply(ExprOp::Add, 1);
    // The bounds of an empty range may lie anywhere.
    let start = common.condition().select(lower.apply(ExprOp::Max, original.lower.clone()), end);
    let part = |lower, upper, hint, body| {
        let variable = original.variable;
        AstNode::ForLoop(ForLoop {
            variable,
            lower,
            upper,
            hint,
            body,
            is_entered: false,
            ..original
        })
    };
    let before = start.clone().apply(ExprOp::Sub, 1).apply(ExprOp::Min, original.upper.clone());
    let after = upper.clone().apply(ExprOp::Add, 1).apply(ExprOp::Max, start.clone());
    let steady =
        part(start, upper.apply(ExprOp::Min, original.upper.clone()), original.hint, steady);
    let after = part(after, original.upper.clone(), LoopHint::DisableVectorization, epilogue_body);
    // The first takes whole rows where some statement is absent.
    Ok(vec![
        AstNode::ForLoop(ForLoop { upper: before, is_entered: false, ..original }),
        steady,
        after,
    ])
}
