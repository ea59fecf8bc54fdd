//! Bounds on subscripts and polynomials, and run-time checks on them.

use std::collections::{BTreeMap, BTreeSet};

use isl_sys::{DimType, Map, PwAff, Set, Val};

use super::AssumptionKind;
use super::solver::AssumptionSolver;
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::MAX_CASES;
use crate::frontend::domains::DomainId;
use crate::frontend::mapping::{Origin, SubscriptRange};
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::frontend::symbols::symbolic::Constraint;
use crate::ir::{Expr, ExprOp, MAGNITUDE_BITS, ValueId};
use crate::llvm::TypeClass;

/// The maximum product of the case counts of two bounds that isl combines.
const MAX_COMBINED_CASES: usize = 12;
/// The same, if the second bound adds a parameter.
const MAX_UNRELATED_CASES: usize = 2;

/// An affine function, with the domain that it is evaluated on.
pub type FunctionOnDomain = (DomainId, Polynomial);

/// The minimum and the maximum of a function, in terms of the parameters.
#[derive(Clone, Default)]
pub struct PolynomialRange {
    pub low: Polynomial,
    pub high: Polynomial,
}

/// Whether a function must attain its bounds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Approximate,
    Exact,
}

impl AssumptionSolver<'_, '_, '_> {
    /// The rows of a table that the checks may load. The program is assumed to load some for
    /// `unconditional`, and `all` that it may load to lie between those.
    pub fn compute_loaded_rows(
        &mut self,
        unconditional: &[FunctionOnDomain],
        all: &[FunctionOnDomain],
    ) -> Result<SubscriptRange> {
        if unconditional.is_empty() {
            return Err(RejectReason::GuardedLoad);
        }
        let sets =
            unconditional.iter().map(|(domain, _)| self.domains.sets[*domain].clone().params());
        self.assumptions.site.1 = AssumptionKind::Loaded;
        self.assume_empty(sets.fold(self.assumptions.valid_params.clone(), Set::subtract))?;
        let range = self.compute_exact_range(unconditional)?;
        if all.len() > unconditional.len() {
            let wider = self.compute_exact_range(all)?;
            self.check_non_negative(&(wider.low - &range.low))?;
            self.check_non_negative(&(range.high.clone() - wider.high))?;
        }
        self.build_subscript_range(&range)
    }

    /// Checks a polynomial of the parameters, unless it cannot be negative.
    pub fn check_non_negative(&mut self, polynomial: &Polynomial) -> Result<()> {
        if self.is_non_negative(polynomial)? {
            return Ok(());
        }
        let limit =
            i64::try_from(polynomial.constant_term().min(i64::MAX.into())).unwrap_or(i64::MIN);
        let varying = self
            .symbols
            .build_expr(&(Polynomial::from(polynomial.constant_term()) - polynomial))?;
        self.assumptions.add_check(varying.apply(ExprOp::Le, limit))
    }

    pub fn is_non_negative(&mut self, polynomial: &Polynomial) -> Result<bool> {
        let mut min = polynomial.constant_term();
        for (monomial, coefficient) in
            polynomial.terms().filter(|(monomial, _)| !monomial.is_empty())
        {
            let mut is_positive = coefficient > 0;
            let mut largest = coefficient.saturating_abs();
            for variable in monomial {
                let (bits, has_sign) = if let Variable::Param(id) = variable {
                    self.describe_param(*id)?
                } else {
                    (126, true)
                };
                is_positive &= !has_sign;
                largest = largest.saturating_mul(1 << bits);
            }
            min = min.saturating_sub(if is_positive { 0 } else { largest });
        }
        if min >= 0 {
            self.assumptions.bounded_params.extend(polynomial.params());
            return Ok(true);
        }
        let is_for_isl = polynomial.is_affine()
            && polynomial.constant_term().abs() < 1 << 24
            && polynomial.params().all(|id| self.symbols.is_isl_param(id));
        Ok(is_for_isl
            && self.is_unsatisfiable(&Constraint::NonNegative(polynomial.clone()).negated())?)
    }

    /// Whether no valid parameters pass an affine test.
    pub fn is_unsatisfiable(&mut self, test: &Constraint) -> Result<bool> {
        Ok(self
            .symbols
            .build_set(test, 0)?
            .intersect_params(&self.assumptions.valid_params)
            .is_empty()?)
    }

    /// The power of two that a parameter's magnitude cannot exceed, and whether it may be negative.
    fn describe_param(&mut self, id: ValueId) -> Result<(u32, bool)> {
        if !self.assumptions.unsigned_params.contains(&id)
            && self.symbols.is_isl_param(id)
            && self.is_unsatisfiable(&Constraint::NonNegative(
                -Polynomial::from(Variable::Param(id)) - 1,
            ))?
        {
            self.assumptions.unsigned_params.insert(id);
        }
        let bits =
            if let TypeClass::Int(bits) = self.symbols.values.class(id) { bits - 1 } else { 64 };
        Ok((bits.min(MAGNITUDE_BITS), !self.assumptions.unsigned_params.contains(&id)))
    }

    /// The sign of a stride such as `w - k + 1`, for some valid parameters.
    pub fn seems_negative(&mut self, stride: &Polynomial) -> Result<bool> {
        if stride.terms().all(|(monomial, coefficient)| coefficient > 0 || monomial.is_empty()) {
            return Ok(false);
        }
        let varying = stride.filter(|monomial| !monomial.is_empty());
        let mut counts = self.restart.products.keys();
        if let Some(factor) = counts.find_map(|count| varying.divide_if_exact(count)?.as_constant())
        {
            return Ok(factor < 0);
        }
        let known = stride.params().filter(|id| self.symbols.is_isl_param(*id));
        let large = Constraint::All(
            known
                .map(|id| Constraint::NonNegative(Polynomial::from(Variable::Param(id)) - 2))
                .collect(),
        );
        let sample = self
            .symbols
            .build_set(&large, 0)?
            .intersect_params(&self.assumptions.valid_params)
            .sample_point();
        if sample.is_void()? {
            return Ok(false);
        }
        let mut value = stride.clone();
        for id in stride.params() {
            let index = sample
                .get_space()
                .find_dim_by_name(DimType::Param, self.symbols.param_name(id).name());
            let coordinate = index.map_or(Ok(1000), |index| {
                sample.get_coordinate_val(DimType::Param, index).to_i64()
            })?;
            value = value.substitute(Variable::Param(id), &i128::from(coordinate).into());
        }
        Ok(value.constant_term() < 0)
    }

    /// Bounds on a polynomial that is linear in the iterators. Iterators that are multiplied by
    /// the same stride are bounded together, and the stride's sign is checked.
    pub fn compute_bounds(
        &mut self,
        polynomial: &Polynomial,
        domain: DomainId,
    ) -> Result<PolynomialRange> {
        let mut by_stride: BTreeMap<Polynomial, Polynomial> = BTreeMap::new();
        for (variable, coefficient) in polynomial.coefficients().ok_or(RejectReason::Subscript)? {
            let (stride, factor) = coefficient.primitive();
            let subscript = by_stride.entry(stride).or_default();
            *subscript = subscript.clone() + Polynomial::from(variable) * factor;
        }
        let fixed = polynomial.filter(|monomial| monomial.iter().all(Variable::is_param));
        let mut total = PolynomialRange { low: fixed.clone(), high: fixed };
        for (stride, subscript) in by_stride {
            let sign = if self.seems_negative(&stride)? { -1 } else { 1 };
            let (stride, PolynomialRange { low, high }) =
                (stride * sign, self.compute_range(&[(domain, subscript * sign)])?);
            self.check_non_negative(&stride)?;
            total = PolynomialRange {
                low: total.low + low * &stride,
                high: total.high + high * &stride,
            };
        }
        Ok(total)
    }

    /// Simple bounds on affine functions, which they need not reach. They are arbitrary where the
    /// functions' domains are empty.
    pub fn compute_range(&mut self, uses: &[FunctionOnDomain]) -> Result<PolynomialRange> {
        self.compute_range_with(uses, Precision::Approximate)
    }

    /// As [`Self::compute_range`], but the functions take both values.
    pub fn compute_exact_range(&mut self, uses: &[FunctionOnDomain]) -> Result<PolynomialRange> {
        self.compute_range_with(uses, Precision::Exact)
    }

    fn compute_range_with(
        &mut self,
        uses: &[FunctionOnDomain],
        precision: Precision,
    ) -> Result<PolynomialRange> {
        let mut shifts: BTreeMap<FunctionOnDomain, (i128, i128)> = BTreeMap::new();
        for (domain, polynomial) in uses {
            let shift = polynomial.constant_term();
            let (min, max) =
                shifts.entry((*domain, polynomial.clone() - shift)).or_insert((shift, shift));
            (*min, *max) = (shift.min(*min), shift.max(*max));
        }
        let shifted = |bound: &PwAff, by: i128| {
            Result::<_>::Ok(bound.clone().add_constant_val(Val::from(
                i64::try_from(by).map_err(|_| RejectReason::Subscript)?,
            )))
        };
        let (mut lows, mut highs) = (Vec::new(), Vec::new());
        for (linear, (min, max)) in shifts {
            let key = (linear.clone(), precision);
            if !self.assumptions.ranges.contains_key(&key) {
                let domain = self.domains.sets[linear.0]
                    .clone()
                    .intersect_params(&self.assumptions.valid_params);
                let function = self.symbols.build_pw_aff(&linear.1, domain.dim(DimType::Set)?)?;
                let values = domain.apply(Map::from_pw_aff(function));
                let values =
                    if precision == Precision::Exact { values } else { values.remove_divs() }
                        .coalesce();
                self.assumptions
                    .ranges
                    .insert(key.clone(), (values.clone().dim_min(0), values.dim_max(0)));
            }
            lows.push((
                shifted(&self.assumptions.ranges[&key].0, min)?,
                linear.1.params().collect(),
            ));
            highs.push((
                shifted(&self.assumptions.ranges[&key].1, max)?,
                linear.1.params().collect(),
            ));
        }
        Ok(PolynomialRange {
            low: self.combine_bounds(lows, PwAff::union_min, ExprOp::Min)?,
            high: self.combine_bounds(highs, PwAff::union_max, ExprOp::Max)?,
        })
    }

    /// The minimum or maximum of `bounds`, as both `combine` and `op` compute it. Each bound
    /// comes with the parameters of its subscript.
    ///
    /// isl needs a case for each order of unrelated bounds. So it combines them only in groups of
    /// bounded size, and a parameter that is computed at run time combines the groups.
    fn combine_bounds(
        &mut self,
        bounds: Vec<(PwAff, BTreeSet<ValueId>)>,
        combine: fn(PwAff, PwAff) -> PwAff,
        op: ExprOp,
    ) -> Result<Polynomial> {
        let mut groups: Vec<PwAff> = Vec::new();
        let mut group_params = BTreeSet::new();
        for (bound, params) in bounds {
            let max_cases = if params.is_subset(&group_params) {
                MAX_COMBINED_CASES
            } else {
                MAX_UNRELATED_CASES
            };
            group_params.extend(&params);
            match groups.last_mut() {
                Some(group) if group.plain_is_equal(&bound)? => {}
                Some(group) if count_cases(group)? * count_cases(&bound)? <= max_cases => {
                    *group = combine(group.clone(), bound).coalesce();
                }
                _ => {
                    groups.push(bound);
                    group_params = params;
                }
            }
        }
        if let [only] = &groups[..] {
            let mut only = only.clone();
            if only.n_piece()? > 1 {
                only = only.gist_params(&self.assumptions.valid_params);
            }
            return self.symbols.intern_piecewise(only.from_range(), 8 * MAX_CASES);
        }
        RejectReason::check_limit("cases in the extent of one array", groups.len(), 8 * MAX_CASES)?;
        let mut cases = Vec::new();
        for group in groups {
            let is_defined =
                group.clone().domain().params().coalesce().gist(&self.assumptions.valid_params);
            cases.push((
                Expr::from_set(&is_defined)?,
                Expr::from_pw_aff(&group.gist_params(&self.assumptions.valid_params))?,
            ));
        }
        let any_defined = cases
            .iter()
            .cloned()
            .fold(Expr::from(0), |rest, (is_defined, value)| is_defined.select(value, rest));
        let values = cases
            .into_iter()
            .map(|(is_defined, value)| is_defined.select(value, any_defined.clone()));
        let bound = values.reduce(|a, b| a.apply(op, b)).ok_or(RejectReason::Subscript)?;
        Ok(Variable::Param(self.symbols.values.intern(Origin::Polynomial(bound))).into())
    }

    pub fn build_subscript_range(&mut self, range: &PolynomialRange) -> Result<SubscriptRange> {
        Ok(SubscriptRange {
            low: self.symbols.build_expr(&range.low)?,
            high: self.symbols.build_expr(&range.high)?,
        })
    }
}

/// The number of convex cases of `function`.
fn count_cases(function: &PwAff) -> Result<usize> {
    function.pieces()?.iter().map(|(domain, _)| Ok(domain.n_basic_set()?)).sum()
}
