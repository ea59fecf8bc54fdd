//! The number of values that a dimension takes, and how well that is known at compile time.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use super::{Expr, ExprOp};

/// The value that stands in for a trip count about which nothing is known.
const ASSUMED_VALUE: f64 = 1000.0;

#[derive(Clone, Debug, PartialEq)]
pub struct TripCount {
    value: f64,
    precision: Precision,
    expression: Option<Rc<Expr>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    /// The same in every run and in every iteration of the enclosing loops.
    Exact,
    /// An upper bound, an average, or the typical size of a filter window or a boundary.
    Estimated,
    /// A default that says nothing about the program.
    Assumed,
}

impl TripCount {
    pub fn exact(count: i64) -> Self {
        let expression = Some(Rc::new(count.into()));
        Self { value: count as f64, precision: Precision::Exact, expression }
    }

    pub fn estimated(value: f64) -> Self {
        Self { value, precision: Precision::Estimated, expression: None }
    }

    pub fn unknown() -> Self {
        Self { value: ASSUMED_VALUE, precision: Precision::Assumed, expression: None }
    }

    /// Records that the count equals `expression` at run time. A constant makes it exact.
    pub fn with_expression(self, expression: Expr) -> Self {
        match expression.as_constant() {
            Some(count) => Self::exact(count.max(1)),
            None => Self { expression: Some(Rc::new(expression)), ..self },
        }
    }

    /// The number to compute costs with.
    pub fn value(&self) -> f64 {
        self.value
    }

    pub fn precision(&self) -> Precision {
        self.precision
    }

    pub fn is_assumed(&self) -> bool {
        self.precision == Precision::Assumed
    }

    /// The count in terms of the parameters, where known. Inside a tile, that of the first tile.
    pub fn expression(&self) -> Option<&Expr> {
        self.expression.as_deref()
    }

    /// The count inside a tile of `tile_size` iterations.
    pub fn within_tile(&self, tile_size: i64) -> Self {
        let expression =
            self.expression().map(|whole| Rc::new(whole.clone().apply(ExprOp::Min, tile_size)));
        Self { expression, ..self.min(&Self::estimated(tile_size as f64)) }
    }

    /// An estimate of `factor` times the count, such as one side of a split.
    pub fn scale(&self, factor: f64) -> Self {
        let precision = self.precision.max(Precision::Estimated);
        Self { value: self.value * factor, precision, expression: None }
    }

    /// The count with the smaller value; `self` on a tie.
    pub fn min(&self, other: &Self) -> Self {
        if other.value < self.value { other } else { self }.clone()
    }

    /// The count with the larger value; `self` on a tie.
    pub fn max(&self, other: &Self) -> Self {
        if other.value > self.value { other } else { self }.clone()
    }
}

/// `64`, `about 7`, or `n (assumed 1000)`.
impl Display for TripCount {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let qualifier = match self.precision() {
            Precision::Exact => return write!(out, "{}", self.value),
            Precision::Estimated => "about",
            Precision::Assumed => "assumed",
        };
        match self.expression() {
            Some(expression) => write!(out, "{expression:#} ({qualifier} {})", self.value),
            None => write!(out, "{qualifier} {}", self.value),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Symbol;

    #[test]
    fn an_exact_count_differs_from_the_default_of_equal_value() {
        let exact = TripCount::unknown().with_expression(1000.into());
        assert_eq!(exact.value(), TripCount::unknown().value());
        assert_eq!(exact.precision(), Precision::Exact);
        assert_eq!(exact.scale(0.5).precision(), Precision::Estimated);
    }

    #[test]
    fn a_tile_bounds_the_value_and_the_expression() {
        let count = TripCount::unknown().with_expression(Expr::Symbol(Symbol::new("n")));
        assert_eq!(count.to_string(), "n (assumed 1000)");
        assert_eq!(count.within_tile(96).to_string(), "min(n, 96) (about 96)");
        assert_eq!(TripCount::exact(5).within_tile(96), TripCount::exact(5));
    }
}
