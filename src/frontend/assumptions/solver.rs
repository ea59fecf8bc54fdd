//! Turns what the model relies on into conditions on the parameters.
//!
//! A condition that keeps the valid parameters convex joins them, so that later stages gain from
//! it. Any other, and every polynomial one, is only checked at run time.

use isl_sys::{DimType, Set};

use super::bounds::PolynomialRange;
use super::{AssumptionKind, AssumptionSet, PendingAssumption, Predicate, is_convex};
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::MAX_CASES;
use crate::frontend::domains::{BlockDomains, DomainId};
use crate::frontend::model::RestartState;
use crate::frontend::region::RegionInfo;
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::frontend::symbols::symbolic::{Assumption, Constraint};
use crate::frontend::symbols::table::SymbolTable;
use crate::ir::{Expr, MAGNITUDE_BITS, ValueId};

/// Borrows the tables that resolving an assumption reads and extends.
pub struct AssumptionSolver<'m, 'a, 'ir> {
    pub region: &'a RegionInfo<'a, 'ir>,
    pub symbols: &'m mut SymbolTable<'a, 'ir>,
    pub domains: &'m mut BlockDomains<'a, 'ir>,
    pub assumptions: &'m mut AssumptionSet,
    pub restart: &'m RestartState<'ir>,
}

impl AssumptionSolver<'_, '_, '_> {
    /// With each product in place of its parameter.
    pub fn expand_products(&self, polynomial: &Polynomial) -> Polynomial {
        let products = self.restart.products.iter();
        products.fold(polynomial.clone(), |polynomial, (product, id)| {
            polynomial.substitute(Variable::Param(*id), product)
        })
    }

    /// The addresses that a value was loaded from must be right too.
    fn add_value_assumptions(&mut self, id: ValueId) {
        if !self.assumptions.needed_values.insert(id) {
            return;
        }
        for (assumption, block) in
            self.assumptions.address_assumptions.remove(&id).unwrap_or_default()
        {
            self.assumptions.add_address_assumption(id, assumption, block);
        }
        self.symbols
            .values
            .inputs(id)
            .into_iter()
            .for_each(|input| self.add_value_assumptions(input));
    }

    /// Turns the pending assumptions into constraints and checks.
    pub fn resolve_pending(&mut self) -> Result<()> {
        while let Some(PendingAssumption { domain, block, predicate, reason }) =
            self.assumptions.pending.pop_front()
        {
            let start = (block == self.region.exit).then_some(DomainId::new(0));
            let Some(domain) =
                domain.or(start).or(self.domains.blocks.get(&block).map(|b| b.domain))
            else {
                continue;
            };
            self.assumptions.site = (block, reason);
            match predicate {
                Predicate::Assumption(assumption) => {
                    let key = (domain, reason, assumption.clone());
                    if self.assumptions.discharged.get(&key).is_none_or(|first| block < *first) {
                        self.assumptions.discharged.insert(key, block);
                        self.resolve_assumption(assumption, domain)?;
                    }
                }
                Predicate::Holds(test) => self.assume_constraint(&test, domain)?,
                Predicate::Within(set) => {
                    self.assume_empty(self.domains.sets[domain].clone().subtract(set))?
                }
            }
        }
        Ok(())
    }

    pub fn bound_iterators(&mut self) {
        for header in self.domains.closed.keys().copied().collect::<Vec<_>>() {
            let iterator = Variable::Iterator(self.region.depth(header) - 1);
            self.assumptions
                .add_assumptions([Assumption::Bounded(iterator.into(), MAGNITUDE_BITS)], header);
        }
    }

    fn resolve_assumption(&mut self, assumption: Assumption, domain: DomainId) -> Result<()> {
        match assumption {
            Assumption::NonNegative(polynomial) => {
                self.assume_constraint(&Constraint::NonNegative(polynomial), domain)
            }
            Assumption::Bounded(polynomial, bits) => {
                let (limit, PolynomialRange { low, high }) =
                    ((1 << bits) - 1, self.compute_bounds(&polynomial, domain)?);
                self.check_non_negative(&(low + limit))?;
                self.check_non_negative(&(-high + limit))
            }
            Assumption::Row(index, length) => {
                if self
                    .domains
                    .blocks
                    .get(&self.assumptions.site.0)
                    .is_some_and(|block| block.guard.is_some())
                {
                    return Err(RejectReason::GuardedLoad);
                }
                self.assumptions
                    .row_uses
                    .entry(length)
                    .or_default()
                    .push(((domain, index), self.assumptions.site.0));
                Ok(())
            }
            Assumption::InEveryIteration(assumption, header) => {
                self.assumptions.add_assumptions([*assumption], header);
                Ok(())
            }
            Assumption::InPhase(assumption, phase) => {
                let part = self.domains.sets.push(phase.restrict(&self.domains.sets[domain]));
                self.resolve_assumption(*assumption, part)
            }
            Assumption::AfterFirstIteration(assumption, header) => {
                self.assumptions.site.1 = AssumptionKind::EqualPhases(header);
                self.resolve_assumption(*assumption, domain)
            }
            Assumption::Invariant(id) => {
                self.add_value_assumptions(id);
                Ok(())
            }
            Assumption::Unguarded(block) => {
                match self.domains.blocks.get(&block).and_then(|b| b.guard) {
                    Some(_) => Err(RejectReason::GuardedLoad),
                    None => Ok(()),
                }
            }
        }
    }

    fn assume_constraint(&mut self, test: &Constraint, domain: DomainId) -> Result<()> {
        match test {
            Constraint::All(parts) => {
                parts.iter().try_for_each(|part| self.assume_constraint(part, domain))
            }
            Constraint::NonNegative(polynomial)
                if polynomial.terms().all(|(m, c)| {
                    c > 0 && m.iter().all(|a| matches!(a, Variable::Iterator(_)))
                }) =>
            {
                Ok(())
            }
            // A parameter that no bound mentions would only slow isl down.
            Constraint::NonNegative(polynomial)
                if polynomial.params().any(|id| !self.symbols.is_isl_param(id)) =>
            {
                self.assume_by_lower_bound(polynomial, domain)
            }
            _ if test.is_affine() => {
                let broken = self
                    .symbols
                    .build_set(&test.negated(), self.domains.sets[domain].dim(DimType::Set)?)?;
                self.assume_empty(broken.intersect(&self.domains.sets[domain]))
            }
            Constraint::NonNegative(polynomial) => self.assume_by_lower_bound(polynomial, domain),
            Constraint::Zero(_) => Err(RejectReason::Subscript),
            // An index that must differ from a length is taken to lie below it.
            Constraint::Any(parts) => {
                let falls = |part: &&Constraint| {
                    part.polys()
                        .iter()
                        .all(|p| p.terms().any(|(m, c)| c < 0 && m.iter().any(|a| !a.is_param())))
                };
                // A sum of sizes is rarely negative, as it must be to exceed a limit near `u64::MAX`.
                let is_sum = |part: &&Constraint| {
                    matches!(part, Constraint::NonNegative(polynomial)
                        if polynomial.terms().all(|(_, coefficient)| coefficient > 0))
                };
                let chosen = parts
                    .iter()
                    .find(is_sum)
                    .or(parts.iter().find(falls))
                    .or(parts.iter().rfind(|part| **part != Constraint::FALSE));
                self.assume_constraint(chosen.ok_or(RejectReason::Subscript)?, domain)
            }
        }
    }

    fn assume_by_lower_bound(&mut self, polynomial: &Polynomial, domain: DomainId) -> Result<()> {
        let low = self.compute_bounds(polynomial, domain)?.low;
        self.check_non_negative(&low)
    }

    /// Assumes that a set of iterations is empty.
    pub fn assume_empty(&mut self, broken: Set) -> Result<()> {
        let broken = broken.intersect_params(&self.assumptions.valid_params);
        if broken.is_empty()? {
            return Ok(());
        }
        let rest = self.assumptions.valid_params.clone().subtract(broken.params()).coalesce();
        if rest.is_empty()? {
            return Err(RejectReason::NeverValid(self.assumptions.site.1.text()));
        }
        if is_convex(&rest)? {
            self.assumptions.valid_params = rest;
            self.assumptions.narrowed_by = Some(self.assumptions.site.1);
            return Ok(());
        }
        RejectReason::check_limit(
            "cases in one run-time check",
            rest.n_basic_set()?,
            4 * MAX_CASES,
        )?;
        self.assumptions.add_check(Expr::from_set(&rest.gist(&self.assumptions.valid_params))?)
    }
}
