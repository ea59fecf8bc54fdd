//! Integer linear combinations, cheap enough for the scheduler to handle without isl.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

use super::{Expr, ExprOp, Symbol};

/// A constant plus multiples of terms. A term is a dimension, a symbol, or an expression that is
/// not linear and so stays opaque.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Affine {
    terms: BTreeMap<Expr, i64>,
    pub constant: i64,
}

impl Affine {
    pub fn dimension(position: usize) -> Self {
        Self::term(Expr::Dimension(position))
    }

    pub fn symbol(name: Symbol) -> Self {
        Self::term(Expr::Symbol(name))
    }

    fn term(term: Expr) -> Self {
        Self { terms: BTreeMap::from([(term, 1)]), constant: 0 }
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Expr, i64)> {
        self.terms.iter().map(|(term, factor)| (term, *factor))
    }

    /// The dimensions that appear linearly, with their coefficients, outermost first.
    pub fn dimensions(&self) -> impl Iterator<Item = (usize, i64)> + '_ {
        self.terms().filter_map(|(term, factor)| match term {
            Expr::Dimension(position) => Some((*position, factor)),
            _ => None,
        })
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self - other`, if that is a constant.
    pub fn offset_from(&self, other: &Self) -> Option<i64> {
        (self.terms == other.terms).then(|| self.constant - other.constant)
    }

    pub fn without_constant(&self) -> Self {
        Self { terms: self.terms.clone(), constant: 0 }
    }

    /// Whether a symbol or dimension that passes `test` appears, in an opaque term too.
    pub fn mentions(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        self.terms.keys().any(|term| mentions(term, test))
    }

    pub fn has_symbol(&self, name: Symbol) -> bool {
        self.mentions(&|leaf| is_symbol(leaf, name))
    }

    pub fn has_dimension(&self, position: usize) -> bool {
        self.mentions(&|leaf| *leaf == Expr::Dimension(position))
    }

    pub fn has_dimensions(&self) -> bool {
        self.mentions(&|leaf| matches!(leaf, Expr::Dimension(_)))
    }

    pub fn is_linear(&self) -> bool {
        self.terms.keys().all(is_leaf)
    }

    /// The change for one step of `leaf`, unless an opaque term depends on it.
    pub fn coefficient(&self, leaf: &Expr) -> Option<i64> {
        let hidden = |term: &Expr| !is_leaf(term) && mentions(term, &|inner| inner == leaf);
        (!self.terms.keys().any(hidden)).then(|| self.terms.get(leaf).copied().unwrap_or(0))
    }

    /// Replaces each symbol and dimension for which `replacement` has an answer.
    pub fn substitute(&self, replacement: &impl Fn(&Expr) -> Option<Affine>) -> Self {
        self.terms().fold(self.constant.into(), |sum: Self, (term, factor)| {
            let value = if is_leaf(term) {
                replacement(term).unwrap_or_else(|| Self::term(term.clone()))
            } else {
                Self::from(&term.substitute(&|leaf| replacement(leaf).map(|new| new.to_expr())))
            };
            sum + value * factor
        })
    }

    /// Replaces dimension `d` by `values[d]`.
    pub fn at(&self, values: &[Affine]) -> Self {
        self.substitute(&|leaf| match leaf {
            Expr::Dimension(position) => Some(values[*position].clone()),
            _ => None,
        })
    }

    pub fn replace(&self, leaf: &Expr, value: &Affine) -> Self {
        self.substitute(&|other| (other == leaf).then(|| value.clone()))
    }

    /// Renumbers the dimensions to start at `first`.
    pub fn shifted_to(&self, first: usize) -> Self {
        self.substitute(&|leaf| match leaf {
            Expr::Dimension(position) => Some(Self::dimension(position + first)),
            _ => None,
        })
    }

    pub fn to_expr(&self) -> Expr {
        let (added, subtracted): (Vec<_>, Vec<_>) = self.terms().partition(|term| term.1 > 0);
        let add = |sum: Expr, (term, factor): (&Expr, i64)| sum.add_multiple(term.clone(), factor);
        let sum = added.into_iter().chain(subtracted).fold(0.into(), add);
        sum.add_multiple(1.into(), self.constant)
    }
}

fn is_leaf(expr: &Expr) -> bool {
    matches!(expr, Expr::Symbol(_) | Expr::Dimension(_))
}

fn is_symbol(leaf: &Expr, name: Symbol) -> bool {
    *leaf == Expr::Symbol(name)
}

fn mentions(expr: &Expr, test: &impl Fn(&Expr) -> bool) -> bool {
    match expr {
        Expr::Constant(_) => false,
        Expr::Symbol(_) | Expr::Dimension(_) => test(expr),
        Expr::Binary(_, a, b) => mentions(a, test) || mentions(b, test),
        Expr::Select(a, b, c) => [a, b, c].iter().any(|part| mentions(part, test)),
    }
}

impl From<i64> for Affine {
    fn from(constant: i64) -> Self {
        Self { terms: BTreeMap::new(), constant }
    }
}

impl From<&Expr> for Affine {
    fn from(expr: &Expr) -> Self {
        match expr {
            Expr::Constant(value) => (*value).into(),
            Expr::Binary(ExprOp::Add, a, b) => Self::from(&**a) + Self::from(&**b),
            Expr::Binary(ExprOp::Sub, a, b) => Self::from(&**a) - Self::from(&**b),
            Expr::Binary(ExprOp::Mul, a, b) => match (a.as_constant(), b.as_constant()) {
                (Some(factor), _) => Self::from(&**b) * factor,
                (_, Some(factor)) => Self::from(&**a) * factor,
                _ => Self::term(expr.clone()),
            },
            _ => Self::term(expr.clone()),
        }
    }
}

impl From<&Affine> for Affine {
    fn from(affine: &Affine) -> Self {
        affine.clone()
    }
}

/// Overflow panics in every profile, which rejects the nest.
const OVERFLOW: &str = "a coefficient overflowed";

impl<T: Into<Affine>> Add<T> for Affine {
    type Output = Self;

    fn add(mut self, other: T) -> Self {
        let other = other.into();
        for (term, factor) in other.terms {
            let sum = self.terms.entry(term).or_insert(0);
            *sum = sum.checked_add(factor).expect(OVERFLOW);
        }
        self.terms.retain(|_, factor| *factor != 0);
        self.constant = self.constant.checked_add(other.constant).expect(OVERFLOW);
        self
    }
}

impl<T: Into<Affine>> Sub<T> for Affine {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.add(-other.into())
    }
}

impl Mul<i64> for Affine {
    type Output = Self;

    fn mul(mut self, factor: i64) -> Self {
        if factor == 0 {
            return Self::default();
        }
        for value in self.terms.values_mut().chain([&mut self.constant]) {
            *value = value.checked_mul(factor).expect(OVERFLOW);
        }
        self
    }
}

impl Neg for Affine {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1
    }
}
