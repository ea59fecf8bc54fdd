//! Evaluates PHIs: counters, swapped pointers, and values that merge after a branch.

use inkwell::values::InstructionOpcode as LlvmOpcode;
use isl_sys::{DimType, Map, Set};

use super::ScalarEvolution;
use super::evaluate::{NOT_AFFINE, ok_unless_fatal};
use crate::diagnostics::Result;
use crate::frontend::MAX_CASES;
use crate::frontend::domains::Incoming;
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::frontend::symbols::symbolic::{Assumption, Base, SymbolicValue};
use crate::llvm::{BlockId, TypeClass, Value, phis};

impl<'ir> ScalarEvolution<'_, '_, 'ir> {
    pub(super) fn evaluate_phi(
        &mut self,
        phi: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        if let Some(rotating) = ok_unless_fatal(self.evaluate_periodic_recurrence(phi, block))? {
            return Ok(rotating);
        }
        if let Some(toggled) = ok_unless_fatal(self.evaluate_toggle(phi, block))? {
            return Ok(toggled);
        }
        if let Some(reloaded) = ok_unless_fatal(self.evaluate_as_parameter(phi))? {
            return Ok(reloaded);
        }
        let back: Vec<_> = self
            .domains
            .incoming(phi, block)
            .into_iter()
            .filter(|(_, from)| *from >= block)
            .collect();
        let first = self.evaluate_initial_value(phi, block)?;
        if back.is_empty() { Ok(first) } else { self.evaluate_recurrence(phi, block, first, &back) }
    }

    /// A counter of a loop around the region, in terms of the first that keeps in step with it.
    pub(super) fn evaluate_outer_counter(&mut self, phi: Value<'ir>) -> Result<SymbolicValue> {
        let progression = |counter: Value<'ir>| {
            let [(a, a_from), (b, b_from)] = counter.incoming()[..] else { return None };
            let step = |next: Value<'ir>| {
                (next.is(LlvmOpcode::Add) && next.operand(0) == counter)
                    .then(|| next.operand(1).integer())?
            };
            let ((first, from), step) = step(a)
                .map(|step| ((b, b_from), step))
                .or(step(b).map(|step| ((a, a_from), step)))?;
            Some((first, (from, step, counter.type_class())))
        };
        let (first, progress) = progression(phi).ok_or(NOT_AFFINE)?;
        let mut earlier = phis(phi.block().ok_or(NOT_AFFINE)?).take_while(|other| *other != phi);
        let in_step = |other| {
            progression(other)
                .filter(|(_, other_progress)| *other_progress == progress)
                .map(|(start, _)| (other, start))
        };
        let (leader, start) = earlier.find_map(in_step).ok_or(NOT_AFFINE)?;
        let ahead = i128::from(first.integer().ok_or(NOT_AFFINE)?)
            - i128::from(start.integer().ok_or(NOT_AFFINE)?);
        let base = self.evaluate_at(leader, self.region.exit)?;
        Ok(SymbolicValue { poly: base.poly + ahead, ..base }.truncated(self.width(phi)?))
    }

    /// The value of a PHI when control arrives from above.
    pub(super) fn evaluate_initial_value(
        &mut self,
        phi: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        if block == self.region.entry {
            return match self.region.find_entering_value(phi) {
                Some(value) => self.evaluate_at(value, block),
                None => {
                    let id = self.intern_entering_value(phi);
                    self.symbolize_invariant(id)
                }
            };
        }
        let forward: Vec<_> = self
            .domains
            .incoming(phi, block)
            .into_iter()
            .filter(|(_, from)| *from < block)
            .collect();
        let forward = self.remove_null_allocations(forward, block)?;
        let values = self.evaluate_all(&forward, block)?;
        if let Some(common) = find_common_value(&values) {
            return Ok(common);
        }
        let mut cases: Vec<(Set, SymbolicValue)> = Vec::new();
        for ((_, from), value) in forward.iter().zip(values) {
            let edge = self.domains.edges.get(&(*from, block)).ok_or(NOT_AFFINE)?;
            let taken = self.domains.sets[edge.domain].clone();
            for (earlier, other) in &cases {
                if other.base != value.base || !earlier.is_disjoint(&taken)? {
                    return Err(NOT_AFFINE);
                }
            }
            cases.push((taken, value));
        }
        if let Some(general) = self.find_general_case(&cases)? {
            return Ok(general);
        }
        let depth = cases.first().ok_or(NOT_AFFINE)?.0.dim(DimType::Set)?;
        self.build_piecewise(cases, depth)
    }

    fn evaluate_all(
        &mut self,
        incoming: &[Incoming<'ir>],
        block: BlockId,
    ) -> Result<Vec<SymbolicValue>> {
        let evaluate = |&(value, _): &Incoming<'ir>| match value.type_class() {
            TypeClass::Int(1) => self.evaluate_unsigned(value, block),
            _ => self.evaluate_at(value, block),
        };
        let values = incoming.iter().map(evaluate).collect::<Result<Vec<_>>>()?;
        let general = values.iter().max_by_key(|value| value.poly.terms().count()).cloned();
        let Some(general) = general.filter(|general| !general.poly.is_invariant()) else {
            return Ok(values);
        };
        let mut unified = values.clone();
        for (value, &(given, from)) in unified.iter_mut().zip(incoming) {
            if value.poly != general.poly || value.base != general.base {
                match self.generalize_value(value, &general, given.type_class(), (from, block))? {
                    Some(same) => *value = same,
                    None => return Ok(values),
                }
            }
        }
        Ok(unified)
    }

    /// Evaluates the next value with a placeholder for the PHI. Its exactness is by induction.
    fn evaluate_recurrence(
        &mut self,
        phi: Value<'ir>,
        header: BlockId,
        mut first: SymbolicValue,
        back: &[Incoming<'ir>],
    ) -> Result<SymbolicValue> {
        back.iter().try_for_each(|(next, _)| self.require_undecided(*next, Some(phi)))?;
        let (pending, depth) =
            (Variable::Pending(self.cache.nesting), self.region.depth(header) - 1);
        let next = loop {
            let placeholder = SymbolicValue {
                poly: pending.into(),
                assumptions: Default::default(),
                ..first.clone()
            };
            let failed_before = std::mem::take(&mut self.cache.failed);
            // An inclusive range in Rust steps by one only while part of the exit test is false.
            let facts = if let [(_, latch)] = back {
                self.region.find_facts_on_edge(*latch, header)
            } else {
                Vec::new()
            };
            let (checkpoint, has_facts) = (self.cache.checkpoint(), !facts.is_empty());
            let facts_before = std::mem::replace(&mut self.cache.facts, facts);
            self.cache.insert(phi, placeholder);
            let values = self.evaluate_all(back, header);
            self.cache.roll_back(checkpoint, |known| {
                has_facts || known.atoms().any(|variable| variable == pending)
            });
            self.cache.facts = facts_before;
            self.cache.failed = failed_before;
            let next = find_common_value(&values?).ok_or(NOT_AFFINE)?;
            if (next.signed || !first.signed) && (next.unsigned || !first.unsigned) {
                break next;
            }
            first.signed &= next.signed;
            first.unsigned &= next.unsigned;
        };
        let iterator = Variable::Iterator(depth);
        let varies = |variable: Variable| match variable {
            Variable::Piece(index) => self.symbols.pieces[index].1 > depth,
            _ => variable == iterator || variable == pending,
        };
        if phi.type_class() == TypeClass::Int(1) {
            return Err(NOT_AFFINE);
        }
        let in_all_iterations = |assumption: Assumption| match assumption
            .poly()
            .is_some_and(|polynomial| polynomial.variables().any(varies))
        {
            true if !matches!(assumption, Assumption::InEveryIteration(..)) => {
                Assumption::InEveryIteration(Box::new(assumption), header)
            }
            _ => assumption,
        };
        let next = SymbolicValue {
            assumptions: next.assumptions.into_iter().map(in_all_iterations).collect(),
            ..next
        };
        let step = next.poly.clone() - pending;
        if next.base == first.base && !step.variables().any(varies) {
            let polynomial = first.poly.clone() + step * iterator;
            return Ok(first
                .combine(next, polynomial.clone(), true, true)
                .substitute(pending, &polynomial));
        }
        // It may hold what a counter or a row pointer was in the iteration before.
        if next.atoms().any(|variable| variable != iterator && varies(variable)) {
            return Err(NOT_AFFINE);
        }
        let before = next.substitute(iterator, &(Polynomial::from(iterator) - 1));
        let at_start = before.clone().substitute(iterator, &0.into());
        let is_same_base = match (&first.base, at_start.base) {
            (Some(Base::Fixed(loaded)), Some(Base::Row { table, offset }))
                if self.symbols.find_load_address(*loaded) == Some((table, offset.clone())) =>
            {
                self.cache.single_rows.insert(*loaded, header);
                true
            }
            (first, expected) => *first == expected,
        };
        let polynomial =
            Some(before.poly.clone()).filter(|_| is_same_base && at_start.poly == first.poly);
        Ok(before.combine(first, polynomial.ok_or(NOT_AFFINE)?, true, true))
    }

    /// The last value of a loop's iterator, in terms of the outer ones.
    pub fn compute_last_iteration(&mut self, header: BlockId) -> Result<Polynomial> {
        if let Some(known) = self.cache.last_iterations.get(&header) {
            return Ok(known.clone());
        }
        let entered = *self.domains.closed.get(&header).ok_or(NOT_AFFINE)?;
        let outer = self.region.depth(header) - 1;
        let iterations = Map::from_range(self.domains.domain(header)).move_dims(
            DimType::In,
            0,
            DimType::Out,
            0,
            outer,
        );
        let last = self
            .symbols
            .intern_piecewise(iterations.dim_max(0).gist(&self.domains.sets[entered]), MAX_CASES)?;
        self.cache.last_iterations.insert(header, last.clone());
        Ok(last)
    }
}

/// The one value that all of these are.
fn find_common_value(values: &[SymbolicValue]) -> Option<SymbolicValue> {
    let (first, rest) = values.split_first()?;
    rest.iter().try_fold(first.clone(), |common, other| {
        let is_same = common.poly == other.poly && common.base == other.base;
        is_same.then(|| common.combine(other.clone(), other.poly.clone(), true, true))
    })
}
