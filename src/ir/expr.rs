//! Integer expressions that generated code evaluates: bounds, strides and run-time conditions.

use isl_sys::{Aff, BasicSet, DimType, PwAff, Result, Set, Val};

use super::Symbol;

/// A 64-bit signed expression. Conditions are 0 or 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Expr {
    Constant(i64),
    /// A parameter or a generated loop's variable, by its name in isl.
    Symbol(Symbol),
    /// A dimension of the statement's instance.
    Dimension(usize),
    Binary(ExprOp, Box<Expr>, Box<Expr>),
    /// Condition, value if true, value if false.
    Select(Box<Expr>, Box<Expr>, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ExprOp {
    Add,
    Sub,
    Mul,
    /// Division by a positive constant, rounded down.
    FloorDiv,
    Min,
    Max,
    Eq,
    Le,
    And,
    Or,
}

impl ExprOp {
    fn fold(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Sub => a.checked_sub(b),
            Self::Mul => a.checked_mul(b),
            Self::FloorDiv => a.checked_div_euclid(b),
            Self::Min | Self::And => Some(a.min(b)),
            Self::Max | Self::Or => Some(a.max(b)),
            Self::Eq => Some((a == b).into()),
            Self::Le => Some((a <= b).into()),
        }
    }
}

impl From<i64> for Expr {
    fn from(value: i64) -> Self {
        Self::Constant(value)
    }
}

impl Expr {
    pub const TRUE: Self = Self::Constant(1);
    pub const FALSE: Self = Self::Constant(0);

    /// `self op other`, with constants and identities folded.
    pub fn apply(self, op: ExprOp, other: impl Into<Expr>) -> Self {
        use ExprOp::{Add, And, FloorDiv, Max, Min, Mul, Or, Sub};
        let other = other.into();
        let (left, right) = (self.as_constant(), other.as_constant());
        if let Some(value) = left.zip(right).and_then(|(a, b)| op.fold(a, b)) {
            return value.into();
        }
        match (op, left, right) {
            (Add | Sub | Or, _, Some(0)) | (Mul | FloorDiv | And, _, Some(1)) => self,
            (Add | Or, Some(0), _) | (Mul | And, Some(1), _) => other,
            (Mul | And, Some(0), _) | (Mul | And, _, Some(0)) => Self::FALSE,
            (Or, Some(1), _) | (Or, _, Some(1)) => Self::TRUE,
            (Min | Max | And | Or, ..) if self == other => self,
            _ => Self::Binary(op, Box::new(self), Box::new(other)),
        }
    }

    pub fn select(self, yes: Expr, no: Expr) -> Self {
        match self.as_constant() {
            Some(0) => no,
            Some(_) => yes,
            None => Self::Select(Box::new(self), Box::new(yes), Box::new(no)),
        }
    }

    pub fn all(conditions: impl IntoIterator<Item = Expr>) -> Self {
        conditions.into_iter().fold(Self::TRUE, |all, next| all.apply(ExprOp::And, next))
    }

    pub fn as_constant(&self) -> Option<i64> {
        match self {
            Self::Constant(value) => Some(*value),
            _ => None,
        }
    }

    /// Replaces each symbol and dimension for which `replacement` has an answer.
    pub fn substitute(&self, replacement: &impl Fn(&Expr) -> Option<Expr>) -> Self {
        match self {
            Self::Binary(op, a, b) => {
                a.substitute(replacement).apply(*op, b.substitute(replacement))
            }
            Self::Select(condition, yes, no) => condition
                .substitute(replacement)
                .select(yes.substitute(replacement), no.substitute(replacement)),
            leaf => replacement(leaf).unwrap_or_else(|| leaf.clone()),
        }
    }

    /// The value of a quasi-affine function, rounded down.
    pub fn from_aff(aff: &Aff) -> Result<Self> {
        let denominator = aff.get_denominator_val();
        let scaled = |value: Val| value.mul(&denominator).to_i64();
        let mut sum = Self::Constant(0);
        for kind in [DimType::Param, DimType::In, DimType::Div] {
            for position in 0..aff.dim(kind)? {
                let coefficient = scaled(aff.get_coefficient_val(kind, position))?;
                if coefficient == 0 {
                    continue;
                }
                let term = match kind {
                    DimType::Param => Self::Symbol(Symbol::new(
                        &aff.get_dim_name(kind, position).unwrap_or_default(),
                    )),
                    DimType::In => Self::Dimension(position),
                    _ => Self::from_aff(&aff.get_div(position))?,
                };
                sum = sum.add_multiple(term, coefficient);
            }
        }
        let sum = sum.add_multiple(1.into(), scaled(aff.get_constant_val())?);
        Ok(sum.apply(ExprOp::FloorDiv, denominator.to_i64()?))
    }

    /// `self + factor * term`.
    pub fn add_multiple(self, term: Expr, factor: i64) -> Self {
        match factor.checked_neg() {
            Some(magnitude) if magnitude > 0 => {
                self.apply(ExprOp::Sub, term.apply(ExprOp::Mul, magnitude))
            }
            _ => self.apply(ExprOp::Add, term.apply(ExprOp::Mul, factor)),
        }
    }

    /// The value of a piecewise function, which is arbitrary outside its domain.
    pub fn from_pw_aff(function: &PwAff) -> Result<Self> {
        let mut pieces = function.pieces()?;
        let Some((_, last)) = pieces.pop() else { return Ok(0.into()) };
        pieces.iter().try_fold(Self::from_aff(&last)?, |otherwise, (domain, value)| {
            Ok(Self::from_set(domain)?.select(Self::from_aff(value)?, otherwise))
        })
    }

    /// The condition for membership of a set.
    pub fn from_set(set: &Set) -> Result<Self> {
        let parts = set.clone().compute_divs().basic_sets()?;
        parts.iter().try_fold(Self::FALSE, |any, part| {
            Ok(any.apply(ExprOp::Or, Self::from_basic_set(part)?))
        })
    }

    fn from_basic_set(set: &BasicSet) -> Result<Self> {
        set.constraints()?.iter().try_fold(Self::TRUE, |all, constraint| {
            let op = if constraint.is_equality()? { ExprOp::Eq } else { ExprOp::Le };
            let holds = Self::Constant(0).apply(op, Self::from_aff(&constraint.get_aff())?);
            Ok(all.apply(ExprOp::And, holds))
        })
    }
}
