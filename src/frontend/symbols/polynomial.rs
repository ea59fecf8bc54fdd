//! Integer polynomials over iterators and parameters.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

use crate::ir::ValueId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Variable {
    /// The iterator of the enclosing loop at this depth, from 0.
    Iterator(usize),
    /// A piecewise quasi-affine function in the builder's table.
    Piece(usize),
    /// A PHI whose recurrence is being worked out.
    Pending(usize),
    /// An index operand of an address that is not affine.
    Operand(usize),
    Param(ValueId),
}

impl Variable {
    pub fn is_param(&self) -> bool {
        matches!(self, Self::Param(_))
    }
}

/// A product of atoms, sorted, so parameters come last.
pub type Monomial = Vec<Variable>;

/// No coefficient is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Polynomial(BTreeMap<Monomial, i128>);

impl From<i128> for Polynomial {
    fn from(constant: i128) -> Self {
        Self::from_iter([(Vec::new(), constant)])
    }
}

impl From<Variable> for Polynomial {
    fn from(variable: Variable) -> Self {
        Self::from_iter([(vec![variable], 1)])
    }
}

impl FromIterator<(Monomial, i128)> for Polynomial {
    fn from_iter<I: IntoIterator<Item = (Monomial, i128)>>(terms: I) -> Self {
        let mut sum: BTreeMap<Monomial, i128> = BTreeMap::new();
        for (mut monomial, coefficient) in terms {
            monomial.sort();
            let total = sum.entry(monomial).or_default();
            *total = total.wrapping_add(coefficient);
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Self(sum)
    }
}

impl<T: Into<Polynomial>> Add<T> for Polynomial {
    type Output = Self;

    fn add(self, other: T) -> Self {
        self.0.into_iter().chain(other.into().0).collect()
    }
}

impl<T: Into<Polynomial>> Sub<T> for Polynomial {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.add(other.into().neg())
    }
}

impl Neg for Polynomial {
    type Output = Self;

    fn neg(self) -> Self {
        self.map_coefficients(i128::wrapping_neg)
    }
}

impl<T: Into<Polynomial>> Mul<T> for Polynomial {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        let pairs = self.terms().flat_map(|a| other.terms().map(move |b| (a, b)));
        pairs.map(|((a, x), (b, y))| ([a, b].concat(), x.wrapping_mul(y))).collect()
    }
}

impl From<&Polynomial> for Polynomial {
    fn from(polynomial: &Polynomial) -> Self {
        polynomial.clone()
    }
}

pub fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Polynomial {
    pub fn terms(&self) -> impl Iterator<Item = (&[Variable], i128)> {
        self.0.iter().map(|(monomial, coefficient)| (&monomial[..], *coefficient))
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.0.keys().flatten().copied()
    }

    pub fn params(&self) -> impl Iterator<Item = ValueId> {
        self.variables()
            .filter_map(|variable| if let Variable::Param(id) = variable { Some(id) } else { None })
    }

    pub fn constant_term(&self) -> i128 {
        self.0.get(&Vec::new()).copied().unwrap_or(0)
    }

    pub fn as_constant(&self) -> Option<i128> {
        (self.degree() == 0).then(|| self.constant_term())
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    /// The parameter and its coefficient, if that is all there is.
    pub fn as_scaled_param(&self) -> Option<(ValueId, i128)> {
        match self.terms().collect::<Vec<_>>()[..] {
            [(&[Variable::Param(id)], coefficient)] => Some((id, coefficient)),
            _ => None,
        }
    }

    pub fn degree(&self) -> usize {
        self.0.keys().map(Vec::len).max().unwrap_or(0)
    }

    pub fn is_affine(&self) -> bool {
        self.degree() <= 1
    }

    pub fn is_invariant(&self) -> bool {
        self.variables().all(|variable| variable.is_param())
    }

    /// The greatest common divisor of the coefficients.
    pub fn content(&self) -> i128 {
        self.0.values().copied().fold(0, gcd)
    }

    pub fn map_coefficients(&self, change: impl Fn(i128) -> i128) -> Self {
        self.terms()
            .map(|(monomial, coefficient)| (monomial.to_vec(), change(coefficient)))
            .collect()
    }

    /// The terms whose monomials pass a test.
    pub fn filter(&self, keep: impl Fn(&[Variable]) -> bool) -> Self {
        let kept = self.terms().filter(|(monomial, _)| keep(monomial));
        kept.map(|(monomial, coefficient)| (monomial.to_vec(), coefficient)).collect()
    }

    pub fn divided_exactly(&self, divisor: i128) -> Option<Self> {
        (self.content() % divisor == 0).then(|| self.map_coefficients(|c| c / divisor))
    }

    /// The same value modulo two to the `bits`, with the smallest coefficients.
    pub fn wrapped(&self, bits: u32) -> Self {
        self.map_coefficients(|coefficient| (coefficient << (128 - bits)) >> (128 - bits))
    }

    pub fn substitute(&self, variable: Variable, value: &Polynomial) -> Self {
        let factor =
            |a: &Variable| if *a == variable { value.clone() } else { Polynomial::from(*a) };
        self.terms().fold(Self::default(), |sum, (monomial, coefficient)| {
            sum + monomial.iter().map(factor).fold(Polynomial::from(coefficient), Mul::mul)
        })
    }

    /// What multiplies each atom that is no parameter. `None` if two such atoms are multiplied.
    pub fn coefficients(&self) -> Option<BTreeMap<Variable, Polynomial>> {
        let mut found: BTreeMap<Variable, Polynomial> = BTreeMap::new();
        for (monomial, coefficient) in self.terms() {
            let Some((first, rest)) = monomial.split_first().filter(|(a, _)| !a.is_param()) else {
                continue;
            };
            rest.iter().all(Variable::is_param).then_some(())?;
            found.entry(*first).or_default().0.insert(rest.to_vec(), coefficient);
        }
        Some(found)
    }

    /// What multiplies each product of parameters, the empty one included.
    pub fn by_params(&self) -> Vec<Polynomial> {
        let mut groups: BTreeMap<&[Variable], Polynomial> = BTreeMap::new();
        for (monomial, coefficient) in self.terms() {
            let (others, params) =
                monomial.split_at(monomial.partition_point(|variable| !variable.is_param()));
            groups.entry(params).or_default().0.insert(others.to_vec(), coefficient);
        }
        groups.into_values().collect()
    }

    /// The term of highest degree.
    pub fn leading(&self) -> Option<(&[Variable], i128)> {
        self.terms()
            .max_by_key(|(monomial, _)| (monomial.len(), monomial.iter().rev().collect::<Vec<_>>()))
    }

    /// The polynomial without its content, with a positive leading term, and the factor taken out.
    pub fn primitive(&self) -> (Self, i128) {
        let factor = self.content() * self.leading().map_or(0, |(_, c)| c.signum());
        (self.map_coefficients(|coefficient| coefficient / factor), factor)
    }

    /// Quotient and remainder of long division.
    pub fn divide(&self, divisor: &Polynomial) -> (Self, Self) {
        let (mut quotient, mut remainder) = (Self::default(), self.clone());
        let Some((lead, scale)) = divisor.leading() else { return (quotient, remainder) };
        let over_lead = |(monomial, coefficient): (&[Variable], i128)| {
            let mut rest = monomial.to_vec();
            for variable in lead {
                rest.remove(rest.iter().position(|a| a == variable)?);
            }
            (coefficient % scale == 0).then_some((rest, coefficient / scale))
        };
        loop {
            let step: Self = remainder.terms().filter_map(over_lead).collect();
            if step.is_zero() {
                return (quotient, remainder);
            }
            remainder = remainder - step.clone() * divisor;
            quotient = quotient + step;
        }
    }

    /// The quotient, if nothing remains.
    pub fn divide_if_exact(&self, divisor: &Polynomial) -> Option<Self> {
        let (quotient, remainder) = self.divide(divisor);
        remainder.is_zero().then_some(quotient)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn param(index: usize) -> Polynomial {
        Variable::Param(ValueId::new(index)).into()
    }

    #[test]
    fn division_recovers_subscripts_under_a_stride_of_several_terms() {
        let (i, j) =
            (Polynomial::from(Variable::Iterator(0)), Polynomial::from(Variable::Iterator(1)));
        let width = param(0) - param(1) + 1;
        let offset = (i.clone() + 2) * &width + &j;
        assert_eq!(offset.divide(&width), (i + 2, j));
    }

    #[test]
    fn wrapping_turns_large_constants_negative() {
        assert_eq!((param(0) + 0xffff_ffff).wrapped(32), param(0) - 1);
    }

    #[test]
    fn a_product_of_iterators_has_no_coefficients() {
        assert_eq!(
            (Polynomial::from(Variable::Iterator(0)) * Variable::Iterator(1)).coefficients(),
            None
        );
    }
}
