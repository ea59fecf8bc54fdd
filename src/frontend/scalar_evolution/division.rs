//! Evaluates quotients, remainders, shifts and masks.

use inkwell::values::InstructionOpcode as LlvmOpcode;
use isl_sys::{PwAff, Val};

use super::ScalarEvolution;
use super::evaluate::NOT_AFFINE;
use crate::diagnostics::Result;
use crate::frontend::mapping::Origin;
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::frontend::symbols::symbolic::{Assumption, Constraint, SymbolicValue};
use crate::llvm::{BlockId, Value};

impl<'ir> ScalarEvolution<'_, '_, 'ir> {
    pub(super) fn evaluate_lowest_bit(
        &mut self,
        number: SymbolicValue,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        if number.poly.is_invariant() {
            return Err(NOT_AFFINE);
        }
        self.symbols.apply_function(number, self.region.depth(block), |f| f.mod_val(Val::from(2)))
    }

    /// `x % n` for a parameter `n`, as periodic borders use it: `x` is assumed to be below `3 * n`,
    /// and above `-n` if it looks as if it could be negative.
    pub(super) fn evaluate_parametric_remainder(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        let (x, period) = (
            self.evaluate_signed(value.operand(0), block)?,
            self.evaluate_signed(value.operand(1), block)?,
        );
        if x.poly.is_invariant() || !period.poly.is_invariant() {
            return Err(NOT_AFFINE);
        }
        let (depth, mut cases) = (self.region.depth(block), Vec::new());
        let may_be_negative = value.is(LlvmOpcode::SRem)
            && x.poly.params().all(|id| period.poly.params().all(|other| other != id))
            && x.poly.terms().any(|(_, coefficient)| coefficient < 0);
        let min = if may_be_negative { -period.poly.clone() + 1 } else { Polynomial::default() };
        for period_count in 0..3 {
            let rest = x.poly.clone() - period.poly.clone() * period_count;
            let above = if period_count == 0 { rest.clone() - &min } else { rest.clone() };
            let within = Constraint::All(vec![
                Constraint::NonNegative(above),
                Constraint::less(&rest, &period.poly),
            ]);
            cases.push((self.symbols.build_set(&within, depth)?, SymbolicValue::exactly(rest)));
        }
        let polynomial = self.build_piecewise(cases, depth)?.poly;
        let limits = [x.poly.clone() - min, period.poly.clone() * 3 - &x.poly - 1]
            .map(Assumption::NonNegative);
        let mut result = SymbolicValue {
            unsigned: !may_be_negative,
            ..x.combine(period, polynomial, true, false)
        };
        result.assumptions.extend(limits);
        Ok(result)
    }

    /// `x & m`, where the ones of `m` are consecutive.
    pub(super) fn evaluate_mask(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        let mask = value.operand(1).bits().filter(|mask| *mask != 0).ok_or(NOT_AFFINE)?;
        let (low, high) = (mask.trailing_zeros(), 64 - mask.leading_zeros());
        if mask.count_ones() != high - low {
            return Err(NOT_AFFINE);
        }
        let (bits, depth) = (self.width(value)?, self.region.depth(block));
        let modulo = |power: u32| move |f: PwAff| f.mod_val(Val::from(1 << power));
        let mut result = self.evaluate_integer(value.operand(0), block)?;
        if let Some(elements) = (low < 31 && result.poly.is_invariant())
            .then(|| self.divide_exactly(&result, 1 << low))
            .flatten()
        {
            result = SymbolicValue { poly: elements.poly * (1 << low), ..elements };
        }
        let is_aligned = result.poly.divided_exactly(1 << low).is_some();
        if low > 30 || result.poly.is_invariant() && (high < 31 || !is_aligned) {
            return Err(NOT_AFFINE);
        }
        // A mask on a short counter, or on a long value, is taken to change nothing.
        let is_counter = high >= 8 && value.users().iter().any(|user| user.is(LlvmOpcode::Phi));
        let is_cyclic = high < 31 && !is_counter && result.poly.is_affine();
        if high < bits {
            let kept = result.truncated(high + u32::from(is_cyclic));
            let kept = if is_cyclic {
                self.symbols.apply_function(kept, depth, modulo(high))?
            } else {
                kept.into_unsigned(high)
            };
            result = SymbolicValue { signed: true, unsigned: true, ..kept };
        }
        if is_aligned {
            Ok(result)
        } else {
            self.symbols.apply_function(result, depth, |f| f.clone().sub(modulo(low)(f)))
        }
    }

    pub(super) fn evaluate_division(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        let (opcode, bits) = (value.opcode().ok_or(NOT_AFFINE)?, self.width(value)?);
        let is_signed = matches!(opcode, LlvmOpcode::SDiv | LlvmOpcode::SRem | LlvmOpcode::AShr);
        let exact = |number: SymbolicValue, bits| {
            if is_signed { number.into_signed(bits) } else { number.into_unsigned(bits) }
        };
        let mut divisor =
            value.operand(1).integer().filter(|divisor| *divisor > 0).ok_or(NOT_AFFINE)?;
        if matches!(opcode, LlvmOpcode::AShr | LlvmOpcode::LShr) {
            let shift =
                u32::try_from(divisor).ok().filter(|shift| shift + 1 < bits).ok_or(NOT_AFFINE)?;
            divisor = 1 << shift;
            // A shift up and down again extends the low bits.
            let shifted = self.evaluate_at(value.operand(0), block)?;
            if let Some(polynomial) =
                shifted.poly.divided_exactly(divisor.into()).filter(|_| shifted.base.is_none())
            {
                let low = exact(SymbolicValue { poly: polynomial, ..shifted }, bits - shift);
                return Ok(SymbolicValue { signed: true, ..low });
            }
        }
        let dividend = exact(self.evaluate_integer(value.operand(0), block)?, bits);
        let is_remainder = matches!(opcode, LlvmOpcode::SRem | LlvmOpcode::URem);
        if !is_remainder && let Some(quotient) = self.divide_exactly(&dividend, divisor) {
            return Ok(quotient);
        }
        if dividend.poly.is_invariant() {
            return Err(NOT_AFFINE);
        }
        let rounds_down = dividend.unsigned || opcode == LlvmOpcode::AShr;
        self.symbols.apply_function(dividend, self.region.depth(block), |f| {
            let down = |f: PwAff| f.scale_down_val(Val::from(divisor)).floor();
            let mut quotient = down(f.clone());
            if !rounds_down {
                let positive = f.clone().nonneg_set();
                let negative = down(f.clone().neg()).neg().subtract_domain(&positive);
                quotient = quotient.intersect_domain(positive).union_add(negative);
            }
            if is_remainder { f.sub(quotient.scale_val(Val::from(divisor))) } else { quotient }
        })
    }

    /// A quotient without remainder. Sizes and strides in bytes are assumed to be multiples.
    pub fn divide_exactly(
        &mut self,
        dividend: &SymbolicValue,
        divisor: i64,
    ) -> Option<SymbolicValue> {
        let mut dividend = dividend.clone();
        if dividend.poly.content() % i128::from(divisor) != 0 {
            let is_size = |id| {
                matches!(
                    self.symbols.values.origin(id),
                    Origin::Distance { .. } | Origin::RowLength(_)
                )
            };
            let is_stride = !dividend.poly.is_affine() && !dividend.poly.is_invariant();
            let scaled = |id| {
                dividend.poly.substitute(
                    Variable::Param(id),
                    &(Polynomial::from(Variable::Param(id)) * i128::from(divisor)),
                )
            };
            let helps = |id: &_| {
                (is_stride || is_size(*id)) && scaled(*id).divided_exactly(divisor.into()).is_some()
            };
            let id = dividend.poly.params().find(helps)?;
            dividend = dividend.substitute(Variable::Param(id), &self.assume_multiple(id, divisor));
        }
        Some(SymbolicValue { poly: dividend.poly.divided_exactly(divisor.into())?, ..dividend })
    }
}
