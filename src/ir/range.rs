//! The minimum and maximum member of a one-dimensional set, as expressions.

use isl_sys::{BasicSet, Error, Result, Set};

use super::{Affine, Expr, ExprOp, sets};

/// Beyond every bound that the model can have, yet safe to add to.
const INFINITE_BOUND: i64 = 1 << 60;

/// Inclusive bounds. `lower > upper` where the set is empty, unless only its parameters say so.
#[derive(Clone, Debug)]
pub struct Range {
    pub lower: Expr,
    pub upper: Expr,
}

/// The constraints of a convex set: `factor * x >= bound`, `factor * x <= bound`, and the rest.
pub struct BoundSet {
    pub lower: Vec<(Affine, i64)>,
    pub upper: Vec<(Affine, i64)>,
    conditions: Vec<Affine>,
}

impl BoundSet {
    pub fn of(set: &BasicSet) -> Result<Self> {
        Ok(Self::along(&sets::inequalities(set)?, 0))
    }

    /// With the dimension `position` as `x`.
    pub fn along(inequalities: &[Affine], position: usize) -> Self {
        let mut limits = Self { lower: Vec::new(), upper: Vec::new(), conditions: Vec::new() };
        for inequality in inequalities {
            let factor = inequality.coefficient(&Expr::Dimension(position)).unwrap_or(0);
            let rest = inequality.clone() - Affine::dimension(position) * factor;
            match factor.signum() {
                1 => limits.lower.push((-rest, factor)),
                -1 => limits.upper.push((rest, -factor)),
                _ => limits.conditions.push(rest),
            }
        }
        limits
    }

    /// The fewest values that lie between a lower and an upper bound a constant apart, and that lower bound.
    pub fn shortest_span(&self) -> Option<(i64, Affine)> {
        let (lowers, uppers) = (
            self.lower.iter().filter(|bound| bound.1 == 1),
            self.upper.iter().filter(|bound| bound.1 == 1),
        );
        let spans = lowers.filter_map(|(lower, _)| {
            Some((
                uppers.clone().filter_map(|(upper, _)| upper.offset_from(lower)).min()? + 1,
                lower.clone(),
            ))
        });
        spans.min()
    }

    /// What the constraints ask of the parameters alone.
    pub fn condition(&self) -> Expr {
        Expr::all(
            self.conditions.iter().map(|value| Expr::from(0).apply(ExprOp::Le, value.to_expr())),
        )
    }

    pub fn range(&self) -> Result<Range> {
        let divide = |bound: Affine, factor| bound.to_expr().apply(ExprOp::FloorDiv, factor);
        let lower = self.lower.iter().map(|(bound, by)| divide(bound.clone() + (by - 1), *by));
        let upper = self.upper.iter().map(|(bound, by)| divide(bound.clone(), *by));
        let unbounded = || Error::Isl("a loop has no bound".to_owned());
        Ok(Range {
            lower: lower.reduce(|a, b| a.apply(ExprOp::Max, b)).ok_or_else(unbounded)?,
            upper: upper.reduce(|a, b| a.apply(ExprOp::Min, b)).ok_or_else(unbounded)?,
        })
    }
}

impl Range {
    /// Bounds for a set without existential variables. Those of a union need not be tight.
    pub fn of(set: &Set) -> Result<Self> {
        let parts = set.basic_sets()?;
        if let [only] = parts.as_slice() {
            return BoundSet::of(only)?.range();
        }
        if let Ok(hull) = BoundSet::of(&set.clone().simple_hull())?.range() {
            return Ok(hull);
        }
        let mut whole = Self { lower: INFINITE_BOUND.into(), upper: (-INFINITE_BOUND).into() };
        for part in &parts {
            let limits = BoundSet::of(part)?;
            let Self { lower, upper } = limits.range()?;
            let is_nonempty = limits
                .condition()
                .apply(ExprOp::And, lower.clone().apply(ExprOp::Le, upper.clone()));
            whole = Self {
                lower: whole
                    .lower
                    .apply(ExprOp::Min, is_nonempty.clone().select(lower, INFINITE_BOUND.into())),
                upper: whole
                    .upper
                    .apply(ExprOp::Max, is_nonempty.select(upper, (-INFINITE_BOUND).into())),
            };
        }
        Ok(whole)
    }

    /// Bounds for the values of `function` on `set`, simplified for the parameters `known`.
    pub fn of_values(set: &Set, function: &Affine, known: &Set) -> Result<Self> {
        let values = sets::image(set, std::slice::from_ref(function))?;
        Self::of(&sets::simplified(values, known)?)
    }

    /// The number of values from one bound to the other; not positive if there are none.
    pub fn length(&self) -> Expr {
        (Affine::from(&self.upper) - &self.lower + 1).to_expr()
    }
}
