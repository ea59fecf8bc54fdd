//! Integers, pointers and conditions as polynomials.
//!
//! A value of `w` bits is kept as a polynomial that equals it modulo `2^w`, so sums, products and
//! truncations need no care. Extending, comparing or dividing needs the exact value. Unless the
//! IR's flags promise it, that adds an *assumption*, which becomes a run-time check wherever the
//! value is finally used. For example `zext(i * n + j)` on 32 bits is `i * n + j` and needs `0 <= i
//! * n + j < 2^32`.

use std::collections::BTreeSet;

use isl_sys::DimType;

use super::polynomial::{Polynomial, Variable};
use crate::ir::{MAGNITUDE_BITS, ValueId};
use crate::llvm::BlockId;

/// The iterations of the loop at `depth` that leave `residue` when divided by `period`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Phase {
    pub depth: usize,
    pub period: usize,
    pub residue: usize,
}

impl Phase {
    pub fn restrict(self, domain: &isl_sys::Set) -> isl_sys::Set {
        let iterator = isl_sys::Aff::var_on_domain(domain.get_space(), DimType::Set, self.depth);
        let [period, residue] = [self.period, self.residue].map(|n| isl_sys::Val::from(n as i64));
        domain
            .clone()
            .intersect(iterator.add_constant_val(residue.neg()).mod_val(period).zero_basic_set())
    }
}

/// Something that must hold wherever a value is used.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assumption {
    NonNegative(Polynomial),
    /// Below two to this power in magnitude.
    Bounded(Polynomial, u32),
    /// A row length is that of this row.
    Row(Polynomial, ValueId),
    /// No branch on data decides whether this block runs.
    Unguarded(BlockId),
    /// What is checked about this value holds, even if it cancels out.
    Invariant(ValueId),
    /// Something holds in every iteration of the loop with this header.
    InEveryIteration(Box<Assumption>, BlockId),
    /// Something holds in the iterations of one phase.
    InPhase(Box<Assumption>, Phase),
    /// An assumption that only the second and later iterations of the loop with this header rely
    /// on.
    AfterFirstIteration(Box<Assumption>, BlockId),
}

pub type Assumptions = BTreeSet<Assumption>;

/// What a pointer points into.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Base {
    Fixed(ValueId),
    /// The pointer that is stored this many bytes into a table.
    Row {
        table: ValueId,
        offset: Polynomial,
    },
    /// One of `bases` in each phase of the loop at `depth`. If they are tables, `row` is the
    /// offset.
    Periodic {
        depth: usize,
        bases: Vec<ValueId>,
        row: Option<Polynomial>,
    },
}

/// An integer, or a pointer's offset in bytes from its base.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SymbolicValue {
    pub poly: Polynomial,
    pub base: Option<Base>,
    /// Whether the polynomial is exactly the value, read as signed.
    pub signed: bool,
    /// Whether it is exactly the value, read as unsigned.
    pub unsigned: bool,
    pub assumptions: Assumptions,
}

/// A condition on polynomials.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Constraint {
    NonNegative(Polynomial),
    Zero(Polynomial),
    All(Vec<Constraint>),
    Any(Vec<Constraint>),
}

/// Whether an affine function of parameters and iterators surely fits 63 bits.
pub fn fits_i63(polynomial: &Polynomial) -> bool {
    let size = |(monomial, coefficient): (&[Variable], i128)| match monomial {
        [] => coefficient.unsigned_abs() >> MAGNITUDE_BITS,
        [Variable::Iterator(_) | Variable::Param(_)] => coefficient.unsigned_abs(),
        _ => u128::MAX,
    };
    polynomial.terms().map(size).fold(0, u128::saturating_add) < 1 << (62 - MAGNITUDE_BITS)
}

impl Assumption {
    pub fn poly(&self) -> Option<&Polynomial> {
        match self {
            Self::NonNegative(polynomial)
            | Self::Bounded(polynomial, _)
            | Self::Row(polynomial, _) => Some(polynomial),
            Self::InEveryIteration(assumption, _)
            | Self::InPhase(assumption, _)
            | Self::AfterFirstIteration(assumption, _) => assumption.poly(),
            Self::Unguarded(_) | Self::Invariant(_) => None,
        }
    }

    fn substitute(&self, variable: Variable, value: &Polynomial) -> Self {
        let change = |polynomial: &Polynomial| polynomial.substitute(variable, value);
        match self {
            Self::NonNegative(polynomial) => Self::NonNegative(change(polynomial)),
            Self::Bounded(polynomial, bits) => Self::Bounded(change(polynomial), *bits),
            Self::Row(polynomial, length) => Self::Row(change(polynomial), *length),
            Self::InEveryIteration(assumption, header)
                if matches!(variable, Variable::Pending(_)) =>
            {
                Self::InEveryIteration(Box::new(assumption.substitute(variable, value)), *header)
            }
            Self::InPhase(assumption, phase) => {
                Self::InPhase(Box::new(assumption.substitute(variable, value)), *phase)
            }
            Self::AfterFirstIteration(assumption, header) => {
                Self::AfterFirstIteration(Box::new(assumption.substitute(variable, value)), *header)
            }
            Self::InEveryIteration(..) | Self::Unguarded(_) | Self::Invariant(_) => self.clone(),
        }
    }
}

impl SymbolicValue {
    /// A value that is known exactly when read as signed.
    pub fn exactly(polynomial: impl Into<Polynomial>) -> Self {
        let polynomial = polynomial.into();
        let unsigned = polynomial.as_constant().is_some_and(|constant| constant >= 0);
        Self { poly: polynomial, signed: true, unsigned, ..Self::default() }
    }

    pub fn pointer(base: Base) -> Self {
        Self { base: Some(base), ..Self::exactly(0) }
    }

    /// Whether it holds whatever the parameters and iterators are.
    pub fn is_unconditional(&self) -> bool {
        self.assumptions.iter().all(|assumption| matches!(assumption, Assumption::Invariant(_)))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Variable> {
        let row = if let Some(Base::Row { offset, .. } | Base::Periodic { row: Some(offset), .. }) =
            &self.base
        {
            Some(offset)
        } else {
            None
        };
        let polys =
            self.assumptions.iter().filter_map(Assumption::poly).chain(row).chain([&self.poly]);
        polys.flat_map(Polynomial::variables)
    }

    pub fn substitute(mut self, variable: Variable, value: &Polynomial) -> Self {
        if let Some(Base::Row { offset, .. } | Base::Periodic { row: Some(offset), .. }) =
            &mut self.base
        {
            *offset = offset.substitute(variable, value);
        }
        self.poly = self.poly.substitute(variable, value);
        self.assumptions = self
            .assumptions
            .iter()
            .map(|assumption| assumption.substitute(variable, value))
            .collect();
        self
    }

    /// The result of an operation on two values, as exact as both and as the operation promises.
    pub fn combine(
        mut self,
        other: Self,
        polynomial: Polynomial,
        signed: bool,
        unsigned: bool,
    ) -> Self {
        self.assumptions.extend(other.assumptions);
        Self {
            poly: polynomial,
            base: self.base.or(other.base),
            signed: signed && self.signed && other.signed,
            unsigned: unsigned && self.unsigned && other.unsigned,
            assumptions: self.assumptions,
        }
    }

    /// With the smallest coefficients that give the same `bits` low bits.
    pub fn wrapped(self, bits: u32) -> Self {
        let polynomial = self.poly.wrapped(bits);
        match polynomial.as_constant() {
            Some(constant) => {
                Self { base: self.base, assumptions: self.assumptions, ..Self::exactly(constant) }
            }
            None if polynomial == self.poly => self,
            None => Self { poly: polynomial, signed: false, unsigned: false, ..self },
        }
    }

    pub fn truncated(self, bits: u32) -> Self {
        Self { signed: false, unsigned: false, ..self }.wrapped(bits)
    }

    /// The exact signed value of `bits` bits.
    pub fn into_signed(mut self, bits: u32) -> Self {
        if !self.signed {
            let half = 1 << (bits - 1);
            if bits < 31 {
                self.assumptions.insert(Assumption::NonNegative(self.poly.clone() + half));
            }
            self.assume_below(bits - 1);
        }
        Self { signed: true, ..self }
    }

    /// The exact unsigned value of `bits` bits.
    pub fn into_unsigned(mut self, bits: u32) -> Self {
        if let Some(constant) = self.poly.as_constant().filter(|_| self.base.is_none()) {
            let value = constant.rem_euclid(1 << bits);
            return Self {
                poly: value.into(),
                signed: value >> (bits - 1) == 0,
                unsigned: true,
                ..self
            };
        }
        if !self.unsigned {
            self.assumptions.insert(Assumption::NonNegative(self.poly.clone()));
            if !self.signed {
                self.assume_below(bits);
            }
        }
        Self { unsigned: true, ..self }
    }

    fn assume_below(&mut self, bits: u32) {
        if bits < 30 {
            self.assumptions
                .insert(Assumption::NonNegative(Polynomial::from((1 << bits) - 1) - &self.poly));
        } else if bits < 63 || !fits_i63(&self.poly) {
            self.assumptions.insert(Assumption::Bounded(self.poly.clone(), bits.min(63)));
        } else {
            // The bound rests on the parameters' magnitudes, even if they cancel out later.
            let params = self.poly.variables().filter(Variable::is_param);
            self.assumptions
                .extend(params.map(|param| Assumption::Bounded(param.into(), bits.min(63))));
        }
    }
}

impl Constraint {
    pub const TRUE: Self = Self::All(Vec::new());
    pub const FALSE: Self = Self::Any(Vec::new());

    pub fn less(a: &Polynomial, b: &Polynomial) -> Self {
        Self::NonNegative(b.clone() - a - 1)
    }

    pub fn negated(&self) -> Self {
        let zero = Polynomial::default();
        match self {
            Self::NonNegative(polynomial) => Self::less(polynomial, &zero),
            Self::Zero(polynomial) => {
                Self::Any(vec![Self::less(polynomial, &zero), Self::less(&zero, polynomial)])
            }
            Self::All(parts) => Self::Any(parts.iter().map(Self::negated).collect()),
            Self::Any(parts) => match &parts[..] {
                [Self::NonNegative(a), Self::NonNegative(b)] if (a.clone() + b + 2).is_zero() => {
                    Self::Zero(b.clone() + 1)
                }
                _ => Self::All(parts.iter().map(Self::negated).collect()),
            },
        }
    }

    pub fn polys(&self) -> Vec<&Polynomial> {
        match self {
            Self::NonNegative(polynomial) | Self::Zero(polynomial) => vec![polynomial],
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::polys).collect(),
        }
    }

    pub fn is_affine(&self) -> bool {
        self.polys().into_iter().all(Polynomial::is_affine)
    }
}
