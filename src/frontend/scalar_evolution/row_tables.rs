//! Evaluates loads from tables of row pointers, and differences of pointers.

use super::ScalarEvolution;
use super::evaluate::NOT_AFFINE;
use super::periodic::assume_equal;
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::mapping::{Origin, RowLength};
use crate::frontend::symbols::polynomial::Polynomial;
use crate::frontend::symbols::symbolic::{Assumption, Base, Phase, SymbolicValue};
use crate::ir::ValueId;
use crate::llvm::{BlockId, TypeClass, Value};

impl<'ir> ScalarEvolution<'_, '_, 'ir> {
    /// A load from a table's entry that varies: a row's pointer, or its length.
    pub(super) fn evaluate_row_load(
        &mut self,
        load: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        self.require_undecided(load, None).map_err(|_| RejectReason::IndirectAddress)?;
        let address = self.evaluate_at(load.operand(0), block).map_err(|error| {
            if error == NOT_AFFINE { RejectReason::IndirectAddress } else { error }
        })?;
        let (offset, varies) = (address.poly.clone(), !address.poly.is_invariant());
        let mut value = match (address.base, load.type_class()) {
            _ if !self.region.options.invariant_load_hoisting || !offset.is_affine() => {
                return Err(RejectReason::IndirectAddress);
            }
            (Some(Base::Fixed(table)), TypeClass::Pointer) if varies => {
                SymbolicValue::pointer(Base::Row { table, offset })
            }
            (Some(Base::Periodic { depth, bases, row: None }), TypeClass::Pointer) => {
                SymbolicValue::pointer(Base::Periodic { depth, bases, row: Some(offset) })
            }
            (Some(Base::Fixed(table)), TypeClass::Int(bits @ (32 | 64)))
                if varies && self.region.holds_row_pointers(load.operand(0)) =>
            {
                self.evaluate_row_length(table, &offset, None, bits)?
            }
            _ => return Err(RejectReason::IndirectAddress),
        };
        value
            .assumptions
            .extend(address.assumptions.into_iter().chain([Assumption::Unguarded(block)]));
        Ok(value)
    }

    fn evaluate_row_length(
        &mut self,
        table: ValueId,
        offset: &Polynomial,
        start: Option<i64>,
        bits: u32,
    ) -> Result<SymbolicValue> {
        let (index, stride, field) = split_entry(offset, compute_step(offset)).ok_or(NOT_AFFINE)?;
        let start = start.map(|distance| field + distance);
        let id = self.symbols.values.intern(Origin::RowLength(RowLength {
            table,
            stride,
            field,
            start,
            bits,
        }));
        Ok(SymbolicValue {
            assumptions: [Assumption::Row(index, id), Assumption::Invariant(id)].into(),
            ..self.symbolize_invariant(id)?
        })
    }

    /// The pointer at one offset in a table less that at another, in the same entry.
    fn evaluate_row_distance(
        &mut self,
        table: ValueId,
        x: &Polynomial,
        y: &Polynomial,
    ) -> Result<SymbolicValue> {
        let distance = (y.clone() - x)
            .as_constant()
            .filter(|distance| distance.abs() < compute_step(x))
            .ok_or(NOT_AFFINE)?;
        let (end, sign) = if distance < 0 { (x, 1) } else { (y, -1) };
        let length =
            self.evaluate_row_length(table, end, i64::try_from(-distance.abs()).ok(), 64)?;
        Ok(SymbolicValue { poly: length.poly * sign, ..length })
    }

    pub(super) fn evaluate_base_distance(&mut self, to: ValueId, from: ValueId) -> SymbolicValue {
        let (id, sign) = match self.symbols.values.find(&Origin::Distance { to: from, from: to }) {
            Some(opposite) => (opposite, -1),
            None => (self.symbols.values.intern(Origin::Distance { to, from }), 1),
        };
        self.expand_scaled_param(id, sign)
    }

    /// One address less another.
    pub(super) fn subtract_pointers(
        &mut self,
        a: SymbolicValue,
        b: SymbolicValue,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        let bases = match a.base.as_ref().zip(b.base.as_ref()).ok_or(NOT_AFFINE)? {
            (x, y) if x == y => SymbolicValue::exactly(0),
            (&Base::Fixed(to), &Base::Fixed(from)) => self.evaluate_base_distance(to, from),
            (
                Base::Periodic { depth, bases: to, row: None },
                Base::Periodic { depth: other, bases: from, row: None },
            ) if (depth, to.len()) == (other, from.len()) => assume_equal(
                to.iter()
                    .zip(from)
                    .map(|(to, from)| self.evaluate_base_distance(*to, *from))
                    .collect(),
                self.region.loops(block)[*depth],
            )?,
            (Base::Row { table, offset: x }, Base::Row { table: other, offset: y })
                if table == other =>
            {
                self.evaluate_row_distance(*table, x, y)?
            }
            (
                Base::Periodic { depth, bases, row: Some(x) },
                Base::Periodic { depth: other, bases: others, row: Some(y) },
            ) if (depth, bases) == (other, others) => {
                let mut lengths = Vec::new();
                for (residue, table) in bases.iter().enumerate() {
                    let phase = Phase { depth: *depth, period: bases.len(), residue };
                    let length = self.evaluate_row_distance(*table, x, y)?;
                    let assumptions = length
                        .assumptions
                        .into_iter()
                        .map(|assumption| Assumption::InPhase(Box::new(assumption), phase));
                    lengths.push(SymbolicValue { assumptions: assumptions.collect(), ..length });
                }
                assume_equal(lengths, self.region.loops(block)[*depth])?
            }
            _ => return Err(NOT_AFFINE),
        };
        let polynomial = bases.poly.clone() + &a.poly - &b.poly;
        Ok(SymbolicValue {
            base: None,
            ..a.combine(b, Polynomial::default(), false, false)
                .combine(bases, polynomial, false, false)
        })
    }
}

/// The size of a table's entries, and the index and the field that an offset selects.
pub fn split_entry(offset: &Polynomial, stride: i128) -> Option<(Polynomial, i64, i64)> {
    let field = offset.constant_term().checked_rem_euclid(stride)?;
    let index = (offset.clone() - field).divided_exactly(stride).filter(Polynomial::is_affine)?;
    Some((index, stride.try_into().ok()?, field.try_into().ok()?))
}

/// The greatest common divisor of the steps by which an offset varies.
pub fn compute_step(offset: &Polynomial) -> i128 {
    offset.filter(|monomial| !monomial.is_empty()).content()
}
