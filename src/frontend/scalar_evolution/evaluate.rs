//! Evaluates integer and pointer instructions to polynomials.

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::ScalarEvolution;
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::detection::InstructionKind;
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::frontend::symbols::symbolic::{Assumption, Base, SymbolicValue};
use crate::llvm::{BlockId, TypeClass, Value};

const MAX_NESTING: usize = 120;

const MAX_EVALUATIONS: usize = 200_000;

const MAX_TERMS: usize = 128;

const MAX_DEGREE: usize = 8;

/// The error for a value that is no polynomial. The caller may replace it with a more specific
/// reason.
pub const NOT_AFFINE: RejectReason = RejectReason::Subscript;

/// Whether a failure concerns the whole region, so that no alternative is tried.
pub fn is_fatal(error: &RejectReason) -> bool {
    matches!(error, RejectReason::Budget | RejectReason::ModelingLimit | RejectReason::Internal(_))
}

/// `None` where only this attempt failed.
pub fn ok_unless_fatal<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if is_fatal(&error) => Err(error),
        other => Ok(other.ok()),
    }
}

/// Whether a value computed before the region is simple enough to be worth looking into.
fn is_small_polynomial(polynomial: &Polynomial) -> bool {
    let is_small = |(monomial, coefficient): (&[Variable], i128)| {
        monomial.is_empty() || coefficient.abs() <= 1 << 24
    };
    polynomial.terms().count() <= 32 && polynomial.terms().all(is_small)
}

impl<'ir> ScalarEvolution<'_, '_, 'ir> {
    pub(super) fn width(&self, value: Value<'ir>) -> Result<u32> {
        match value.type_class() {
            TypeClass::Int(bits @ ..=64) => Ok(bits),
            TypeClass::Pointer => Ok(self.region.function.index_bits()),
            _ => Err(NOT_AFFINE),
        }
    }

    /// The value as a block sees it: a loop that the block is outside of has ended.
    pub fn evaluate_at(&mut self, value: Value<'ir>, block: BlockId) -> Result<SymbolicValue> {
        let mut result = self.evaluate(value)?;
        let Some(defining_block) = self.region.defining_block(value) else { return Ok(result) };
        let (defining_loops, seen) = (self.region.loops(defining_block), self.region.loops(block));
        let shared = defining_loops.iter().zip(seen).take_while(|(a, b)| a == b).count();
        for depth in (shared..defining_loops.len()).rev() {
            if result.atoms().any(|variable| variable == Variable::Iterator(depth)) {
                result = result.substitute(
                    Variable::Iterator(depth),
                    &self.compute_last_iteration(defining_loops[depth])?,
                );
            }
        }
        let is_stale = |variable| matches!(variable, Variable::Piece(index) if self.symbols.pieces[index].1 > shared);
        let has_stopped = matches!(result.base, Some(Base::Periodic { depth, .. }) if depth >= shared)
            || result
                .assumptions
                .iter()
                .any(|assumption| matches!(assumption, Assumption::InPhase(_, phase) if phase.depth >= shared));
        if has_stopped || result.atoms().any(is_stale) { Err(NOT_AFFINE) } else { Ok(result) }
    }

    /// An integer that is not derived from an address.
    pub(super) fn evaluate_integer(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        match self.evaluate_at(value, block)? {
            plain
                if plain.base.is_none()
                    && (is_small_polynomial(&plain.poly) || !plain.poly.is_invariant()) =>
            {
                Ok(plain)
            }
            _ => self.evaluate_as_parameter(value),
        }
    }

    pub(super) fn evaluate_signed(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        let bits = self.width(value)?;
        let number = self.evaluate_integer(value, block)?;
        Ok(match bits {
            1 => SymbolicValue {
                assumptions: number.assumptions.clone(),
                ..SymbolicValue::exactly(-number.into_unsigned(1).poly)
            },
            _ => number.into_signed(bits),
        })
    }

    pub fn evaluate_unsigned(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        Ok(self.evaluate_integer(value, block)?.into_unsigned(self.width(value)?))
    }

    /// The value in terms of the iterators around its definition.
    fn evaluate(&mut self, value: Value<'ir>) -> Result<SymbolicValue> {
        if let Some(known) = self.cache.known.get(&value) {
            return Ok(known.clone());
        }
        if let Some(constant) = value.integer() {
            return Ok(SymbolicValue::exactly(i128::from(constant)));
        }
        self.width(value)?;
        self.cache.evaluations += 1;
        if self.cache.evaluations > MAX_EVALUATIONS {
            return Err(RejectReason::ModelingLimit);
        }
        // While a value is being evaluated it counts as failed, which ends any cycle.
        if let Some(error) = self.cache.failed.get(&value) {
            return Err(error.clone());
        }
        self.cache.failed.insert(value, NOT_AFFINE);
        self.cache.nesting += 1;
        let structured = if self.cache.nesting > MAX_NESTING {
            Err(NOT_AFFINE)
        } else {
            self.evaluate_instruction(value)
        };
        let result = match structured {
            Ok(large)
                if large.poly.terms().count() > MAX_TERMS || large.poly.degree() > MAX_DEGREE =>
            {
                self.evaluate_as_parameter(value)
            }
            Err(error) if !is_fatal(&error) => {
                self.evaluate_as_parameter(value).map_err(|e| if is_fatal(&e) { e } else { error })
            }
            other => other,
        };
        self.cache.nesting -= 1;
        match &result {
            Ok(symbolic) => {
                self.cache.failed.remove(&value);
                self.cache.insert(value, symbolic.clone());
            }
            Err(error) => drop(self.cache.failed.insert(value, error.clone())),
        }
        result
    }

    fn evaluate_instruction(&mut self, value: Value<'ir>) -> Result<SymbolicValue> {
        let defining_block = self.region.defining_block(value);
        let block = defining_block.unwrap_or(self.region.exit);
        let bits = self.width(value)?;
        if let Some(&option) = self.cache.decided.get(&value) {
            return self.evaluate_at(option, block);
        }
        if self.region.function.offsets(value).is_some() {
            let start = self.evaluate_at(value.operand(0), block)?;
            return self.evaluate_gep(start, value, block);
        }
        let flags = value.flags();
        match value.opcode().ok_or(NOT_AFFINE)? {
            LlvmOpcode::Phi if defining_block.is_some() => self.evaluate_phi(value, block),
            LlvmOpcode::Phi => self.evaluate_outer_counter(value),
            LlvmOpcode::Load if defining_block.is_some() => self
                .evaluate_swapped_load(value)?
                .map_or_else(|| self.evaluate_row_load(value, block), Ok),
            LlvmOpcode::Freeze => {
                let mut operand = self.evaluate_at(value.operand(0), block)?;
                operand.assumptions.extend(self.assume_not_poison(value.operand(0), block)?);
                Ok(operand)
            }
            _ if bits == 1 => self.evaluate_boolean(value, block),
            LlvmOpcode::Add | LlvmOpcode::Sub | LlvmOpcode::Mul | LlvmOpcode::Shl => {
                self.evaluate_arithmetic(value, block)
            }
            LlvmOpcode::Or if flags.disjoint => self.evaluate_arithmetic(value, block),
            LlvmOpcode::Xor if value.operand(1).integer() == Some(-1) => {
                let operand = self.evaluate_integer(value.operand(0), block)?;
                Ok(SymbolicValue { poly: -operand.poly - 1, unsigned: false, ..operand })
            }
            LlvmOpcode::Xor if value.operand(1).integer() == Some(1) => {
                let operand = self.evaluate_integer(value.operand(0), block)?;
                let is_odd = self.evaluate_lowest_bit(operand.clone(), block)?.poly;
                Ok(SymbolicValue { poly: operand.poly + 1 - is_odd * 2, ..operand })
            }
            LlvmOpcode::Trunc => {
                let wide = self.evaluate_integer(value.operand(0), block)?;
                let (signed, unsigned) =
                    (wide.signed && flags.no_signed_wrap, wide.unsigned && flags.no_unsigned_wrap);
                Ok(SymbolicValue { signed, unsigned, ..wide }.wrapped(bits))
            }
            LlvmOpcode::SExt => self.evaluate_signed(value.operand(0), block),
            LlvmOpcode::ZExt => self.evaluate_zext(value, block),
            LlvmOpcode::PtrToInt if bits == self.width(value.operand(0))? => Ok(SymbolicValue {
                signed: false,
                unsigned: false,
                ..self.evaluate_at(value.operand(0), block)?
            }),
            // Arithmetic on the integer could lead into another object.
            LlvmOpcode::IntToPtr if bits == self.width(value.operand(0))? => {
                Some(self.evaluate_at(value.operand(0), block)?)
                    .filter(|address| address.base.is_some() && address.poly.is_zero())
                    .ok_or(NOT_AFFINE)
            }
            LlvmOpcode::And => self.evaluate_mask(value, block),
            LlvmOpcode::SRem | LlvmOpcode::URem if !value.operand(1).is_constant() => {
                self.evaluate_parametric_remainder(value, block)
            }
            LlvmOpcode::SDiv | LlvmOpcode::UDiv if !value.operand(1).is_constant() => {
                self.evaluate_group_index(value, block)
            }
            LlvmOpcode::SDiv
            | LlvmOpcode::UDiv
            | LlvmOpcode::SRem
            | LlvmOpcode::URem
            | LlvmOpcode::AShr
            | LlvmOpcode::LShr => self.evaluate_division(value, block),
            LlvmOpcode::Select => self.evaluate_select(value, block),
            LlvmOpcode::Call | LlvmOpcode::Alloca
                if defining_block.is_some()
                    && self.region.classify(value) == Ok(InstructionKind::Allocate) =>
            {
                Ok(self.evaluate_allocation(value))
            }
            LlvmOpcode::Call => self.evaluate_min_max(value, block),
            _ => Err(NOT_AFFINE),
        }
    }
}
