//! Assumes the common value of a run-time factor that keeps a region from being affine.
//!
//! The bounds test `y * stride + k * dilation - padding < height` is affine once `stride` and
//! `dilation` are constants. Each such assumption is checked at run time, and the driver models the
//! region again for the next [`Specialization`].

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::ScalarEvolution;
use super::evaluate::NOT_AFFINE;
use crate::diagnostics::Result;
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::frontend::symbols::symbolic::{Assumption, SymbolicValue};
use crate::ir::ValueId;
use crate::llvm::{BlockId, TypeClass, Value};

/// The values that one version of a region assumes for its run-time factors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Specialization {
    /// Strides, dilations and group counts are 1.
    UnitStride,
    /// The same, except that strides are 2.
    DoubleStride,
    /// No factor is assumed.
    #[default]
    General,
}

/// The specialization to model, and what the model made of it.
#[derive(Clone, Copy, Default)]
pub struct SpecializationState {
    pub current: Specialization,
    /// The next version to model. `None` if no factor was assumed, so that the model is general.
    pub next: Option<Specialization>,
}

impl SpecializationState {
    pub fn new(current: Specialization) -> Self {
        Self { current, next: None }
    }

    /// Records that the model assumes a factor, and that `next` covers other values of it.
    fn record_assumption(&mut self, next: Specialization) {
        self.next = Some(self.next.map_or(next, |earlier| earlier.min(next)));
    }
}

impl<'ir> ScalarEvolution<'_, '_, 'ir> {
    /// Requests a restart with a constant for each parameter that multiplies an iterator in
    /// `polynomial`, if that makes it affine. The factor of the outermost iterator is the stride.
    pub fn specialize_factors(&mut self, polynomial: &Polynomial) {
        let (stride, next) = match self.restart.specialization.current {
            Specialization::UnitStride => (1, Specialization::DoubleStride),
            Specialization::DoubleStride => (2, Specialization::General),
            Specialization::General => return,
        };
        // A parameter that bounds a loop is an extent.
        let find_factor = |(monomial, _): (&[Variable], i128)| match *monomial {
            [Variable::Iterator(_), Variable::Param(id)] if !self.symbols.is_isl_param(id) => {
                Some(id)
            }
            _ => None,
        };
        let products = polynomial.filter(|monomial| monomial.len() > 1);
        let factors: Option<Vec<_>> = products.terms().map(find_factor).collect();
        for (index, id) in factors.into_iter().flatten().enumerate() {
            self.assume_constant(id, if index == 0 { stride } else { 1 }, next);
        }
    }

    /// Requests a restart in which parameter `id` equals `value`, unless it already has a value.
    pub fn assume_constant(&mut self, id: ValueId, value: i64, next: Specialization) {
        let can_hold_value = matches!(self.symbols.values.class(id), TypeClass::Int(8..));
        if can_hold_value && !self.restart.fixed.contains_key(&id) {
            self.restart.fixed.insert(id, value);
            self.restart.specialization.record_assumption(next);
            self.restart.nonempty_params = None;
            self.restart.is_requested = true;
        }
    }

    /// `x / (count / group_count)`, the group that `x` belongs to. It is assumed to be 0, as it is
    /// with one group.
    pub(super) fn evaluate_group_index(
        &mut self,
        quotient: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        let mut divisor = quotient.operand(1);
        while matches!(
            divisor.opcode(),
            Some(LlvmOpcode::SExt | LlvmOpcode::ZExt | LlvmOpcode::Freeze)
        ) {
            divisor = divisor.operand(0);
        }
        let is_group_size = matches!(divisor.opcode(), Some(LlvmOpcode::SDiv | LlvmOpcode::UDiv))
            && !divisor.operand(1).is_constant();
        if !is_group_size || self.restart.specialization.current == Specialization::General {
            return Err(NOT_AFFINE);
        }
        let index = self.evaluate_signed(quotient.operand(0), block)?;
        let size = self.evaluate_signed(quotient.operand(1), block)?;
        if index.poly.is_invariant() || !index.poly.is_affine() || !size.poly.is_invariant() {
            return Err(NOT_AFFINE);
        }
        self.restart.specialization.record_assumption(Specialization::General);
        let limits = [index.poly.clone(), size.poly.clone() - &index.poly - 1];
        let mut assumptions = index.assumptions;
        assumptions.extend(size.assumptions);
        assumptions.extend(limits.map(Assumption::NonNegative));
        Ok(SymbolicValue { assumptions, ..SymbolicValue::exactly(0) })
    }
}
