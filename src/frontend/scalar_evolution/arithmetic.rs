//! Evaluates address arithmetic, integer arithmetic, extensions, selects, minima and maxima.

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::ScalarEvolution;
use super::evaluate::NOT_AFFINE;
use crate::diagnostics::Result;
use crate::frontend::MAX_CASES;
use crate::frontend::symbols::polynomial::Polynomial;
use crate::frontend::symbols::symbolic::{Assumption, SymbolicValue};
use crate::llvm::{BlockId, TypeClass, Value};

const MAX_USERS: usize = 32;

/// Whether nothing depends on more than a value's low `bits`.
fn is_only_truncated(value: Value, bits: u32) -> bool {
    let mut reached = vec![value];
    for index in 0..MAX_USERS {
        let Some(value) = reached.get(index) else { return true };
        for user in value.users() {
            match (user.opcode(), user.type_class()) {
                (Some(LlvmOpcode::Trunc), TypeClass::Int(kept))
                    if kept <= bits && !user.flags().no_unsigned_wrap => {}
                _ if reached.contains(&user) => {}
                (
                    Some(LlvmOpcode::Add | LlvmOpcode::Sub | LlvmOpcode::Mul | LlvmOpcode::Phi),
                    _,
                ) => reached.push(user),
                _ => return false,
            }
        }
    }
    false
}

impl<'ir> ScalarEvolution<'_, '_, 'ir> {
    /// Adds a GEP's offset to an address.
    pub(super) fn evaluate_gep(
        &mut self,
        mut address: SymbolicValue,
        step: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        let (constant, terms) = self.region.function.offsets(step).ok_or(NOT_AFFINE)?;
        let bits = self.width(step)?;
        address.poly = address.poly + i128::from(constant);
        for (index, scale) in terms {
            self.cache.scales_seen.insert(i128::from(scale).into());
            let index = if self.width(index)? < bits {
                self.evaluate_signed(index, block)
            } else {
                self.evaluate_integer(index, block)
            }?;
            address.poly = address.poly + index.poly * i128::from(scale);
            address.assumptions.extend(index.assumptions);
        }
        Ok(address.truncated(bits))
    }

    pub(super) fn evaluate_arithmetic(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        let (flags, bits, opcode) = (value.flags(), self.width(value)?, value.opcode());
        let a = self.evaluate_at(value.operand(0), block)?;
        let mut b = self.evaluate_at(value.operand(1), block)?;
        let polynomial = match (opcode.ok_or(NOT_AFFINE)?, &a.base, &b.base) {
            (LlvmOpcode::Sub, Some(_), Some(_)) => return self.subtract_pointers(a, b, block),
            (LlvmOpcode::Add, None, _)
            | (LlvmOpcode::Add, _, None)
            | (LlvmOpcode::Or, None, None) => a.poly.clone() + &b.poly,
            (LlvmOpcode::Sub, _, None) => a.poly.clone() - &b.poly,
            (LlvmOpcode::Mul | LlvmOpcode::Shl, None, None) => {
                if opcode == Some(LlvmOpcode::Shl) {
                    let shift =
                        b.poly.as_constant().filter(|shift| (0..bits.into()).contains(shift));
                    b.poly = Polynomial::from(1 << shift.ok_or(NOT_AFFINE)?);
                }
                let factors = [&a.poly, &b.poly].into_iter().filter(|factor| factor.is_invariant());
                self.cache.scales_seen.extend(factors.cloned());
                a.poly.clone() * &b.poly
            }
            _ => return Err(NOT_AFFINE),
        };
        let (signed, unsigned) =
            (flags.no_signed_wrap || flags.disjoint, flags.no_unsigned_wrap || flags.disjoint);
        Ok(a.combine(b, polynomial, signed, unsigned).wrapped(bits))
    }

    pub(super) fn evaluate_zext(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        let bits = self.width(value.operand(0))?;
        let narrow = self.evaluate_integer(value.operand(0), block)?;
        let exact = match value.flags().non_negative {
            true if narrow.unsigned => narrow,
            true => narrow.into_signed(bits),
            // LLVM widens a counter that starts at `-radius` like this.
            false
                if narrow.poly.terms().any(|(_, factor)| factor < 0)
                    && is_only_truncated(value, bits) =>
            {
                return Ok(SymbolicValue { signed: false, unsigned: false, ..narrow });
            }
            // A short value often has its top bit set, so the extended one is the parameter.
            false if bits < 32 && !narrow.unsigned && narrow.poly.is_invariant() => {
                return Err(NOT_AFFINE);
            }
            false => narrow.into_unsigned(bits),
        };
        Ok(SymbolicValue { signed: true, unsigned: true, ..exact })
    }

    pub(super) fn evaluate_select(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        let (test, assumptions) = self.evaluate_condition(value.operand(0), block)?;
        let (yes, no) = (
            self.evaluate_at(value.operand(1), block)?,
            self.evaluate_at(value.operand(2), block)?,
        );
        if yes.base != no.base {
            let mut chosen = self.select_by_parity(&test, [yes, no], block)?;
            chosen.assumptions.extend(assumptions);
            return Ok(chosen);
        }
        if test.polys().into_iter().chain([&yes.poly, &no.poly]).all(Polynomial::is_invariant) {
            return Err(NOT_AFFINE);
        }
        let depth = self.region.depth(block);
        let cases = vec![
            (self.symbols.build_set(&test, depth)?, yes),
            (self.symbols.build_set(&test.negated(), depth)?, no),
        ];
        let mut result = self.build_piecewise(cases, depth)?;
        result.assumptions.extend(assumptions);
        Ok(result)
    }

    pub(super) fn evaluate_min_max(
        &mut self,
        call: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        let name = call.callee().ok_or(NOT_AFFINE)?;
        let kind = name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next());
        if kind == Some("abs") {
            let number = self.evaluate_signed(call.operand(0), block)?;
            let varying =
                Some(number).filter(|number| !number.poly.is_invariant()).ok_or(NOT_AFFINE)?;
            let magnitude =
                self.symbols.apply_function(varying, self.region.depth(block), |f| {
                    f.clone().neg().max(f)
                })?;
            return Ok(SymbolicValue { signed: false, unsigned: true, ..magnitude });
        }
        let (is_signed, is_maximum) = match kind.ok_or(NOT_AFFINE)? {
            "smax" => (true, true),
            "smin" => (true, false),
            "umax" | "usub" => (false, true),
            "umin" => (false, false),
            _ => return Err(NOT_AFFINE),
        };
        let exact = if is_signed { Self::evaluate_signed } else { Self::evaluate_unsigned };
        let (mut a, b) =
            (exact(self, call.operand(0), block)?, exact(self, call.operand(1), block)?);
        // A saturating difference is `max(a, b) - b`.
        let less = if kind == Some("usub") { b.poly.clone() } else { Polynomial::default() };
        if a.poly.is_invariant() && b.poly.is_invariant() {
            // In `max(n, 0)` or `min(n, 1)`, `n` is an extent or a trip count, which is not tiny.
            let limit = b.poly.as_constant().filter(|limit| (-1..=2).contains(limit));
            let limit = limit.ok_or(NOT_AFFINE)?;
            a.assumptions.insert(Assumption::NonNegative(a.poly.clone() - limit));
            let chosen = if is_maximum { a.poly } else { b.poly };
            return Ok(SymbolicValue { poly: chosen - less, unsigned: limit >= 0, ..a });
        }
        self.specialize_factors(&(a.poly.clone() - &b.poly));
        let depth = self.region.depth(block);
        let (x, y) = (
            self.symbols.build_pw_aff(&a.poly, depth)?,
            self.symbols.build_pw_aff(&b.poly, depth)?,
        );
        let polynomial = self
            .symbols
            .intern_piecewise(if is_maximum { x.max(y) } else { x.min(y) }, MAX_CASES)?;
        Ok(a.combine(b, polynomial - less, true, true))
    }
}
