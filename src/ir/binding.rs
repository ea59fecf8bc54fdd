//! What the enclosing loops have settled about a statement's instance.

use super::{Affine, Expr};

/// Each dimension of a statement, in terms of symbols and of the dimensions that are still free.
///
/// Fixing `i + 2t = a` in `[t, i]` gives `[t, a - 2t]`; fixing `t = b` next gives `[b, a - 2b]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    pub values: Vec<Affine>,
}

impl Binding {
    pub fn new(rank: usize) -> Self {
        Self { values: (0..rank).map(Affine::dimension).collect() }
    }

    pub fn apply(&self, function: &Affine) -> Affine {
        function.at(&self.values)
    }

    pub fn free(&self) -> impl Iterator<Item = usize> + '_ {
        let is_free = |position: &usize| self.values[*position] == Affine::dimension(*position);
        (0..self.values.len()).filter(is_free)
    }

    /// The free dimension that fixing `function` would settle: the innermost with a unit step.
    pub fn pivot(&self, function: &Affine) -> Option<usize> {
        let function = self.apply(function);
        let has_unit_step = |position: &usize| {
            function
                .coefficient(&Expr::Dimension(*position))
                .is_some_and(|coefficient| coefficient.abs() == 1)
        };
        self.free().filter(has_unit_step).last()
    }

    /// Records `function = value`, and returns the dimension that this settles, if any.
    pub fn fix(&mut self, function: &Affine, value: Affine) -> Option<usize> {
        let position = self.pivot(function)?;
        let (function, leaf) = (self.apply(function), Expr::Dimension(position));
        let sign = function.coefficient(&leaf)?;
        let solution = (value - function) * sign + Affine::dimension(position);
        self.values.iter_mut().for_each(|value| *value = value.replace(&leaf, &solution));
        Some(position)
    }
}
