//! Evaluates `i1` values to tests on polynomials.

use inkwell::IntPredicate::{EQ, NE, SGE, SGT, SLE, SLT, UGE, UGT, ULE, ULT};
use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::ScalarEvolution;
use super::evaluate::{NOT_AFFINE, ok_unless_fatal};
use super::scratch::is_null;
use crate::diagnostics::Result;
use crate::frontend::MAX_CASES;
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::frontend::symbols::symbolic::{Assumptions, Constraint, SymbolicValue};
use crate::llvm::{BlockId, TypeClass, Value};

/// The maximum number of comparisons in one condition.
const MAX_PARTS: usize = 64;

impl<'ir> ScalarEvolution<'_, '_, 'ir> {
    /// When a value is true. The test is affine unless it involves iterators.
    pub fn evaluate_condition(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
    ) -> Result<(Constraint, Assumptions)> {
        let mut assumptions = Assumptions::new();
        Ok((
            self.build_constraint(value, block, &mut assumptions, &mut { MAX_PARTS })?,
            assumptions,
        ))
    }

    /// An `i1` instruction as the number 0 or 1.
    pub(super) fn evaluate_boolean(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
    ) -> Result<SymbolicValue> {
        let mut assumptions = Assumptions::new();
        let test = self.evaluate_logic(value, block, &mut assumptions, &mut { MAX_PARTS })?;
        if !test.polys().is_empty() && test.polys().into_iter().all(Polynomial::is_invariant) {
            return Err(NOT_AFFINE);
        }
        let holds = self.symbols.build_set(&test, self.region.depth(block))?;
        let polynomial = self.symbols.intern_piecewise(holds.indicator_function(), MAX_CASES)?;
        Ok(SymbolicValue {
            poly: polynomial,
            base: None,
            signed: false,
            unsigned: true,
            assumptions,
        })
    }

    /// When a block's terminator leads to each of its distinct successors.
    pub fn evaluate_branch(
        &mut self,
        block: BlockId,
    ) -> Result<(Vec<(BlockId, Constraint)>, Assumptions)> {
        let terminator = self.region.cfg[block].terminator;
        let (tests, assumptions) = if terminator.is(LlvmOpcode::Switch) {
            let selector = self.evaluate_signed(terminator.operand(0), block)?;
            let case = |case: Value| {
                Some(Constraint::Zero(selector.poly.clone() - i128::from(case.integer()?)))
            };
            let cases: Vec<_> = terminator
                .cases()
                .into_iter()
                .map(case)
                .collect::<Option<_>>()
                .ok_or(NOT_AFFINE)?;
            (
                [vec![Constraint::All(cases.iter().map(Constraint::negated).collect())], cases]
                    .concat(),
                selector.assumptions,
            )
        } else {
            let (test, assumptions) = self.evaluate_condition(terminator.operand(0), block)?;
            (vec![test.clone(), test.negated()], assumptions)
        };
        let mut merged: Vec<(BlockId, Constraint)> = Vec::new();
        for (&target, test) in self.region.cfg[block].successors.iter().zip(tests) {
            match merged.iter_mut().find(|(known, _)| *known == target) {
                Some((_, earlier)) => *earlier = Constraint::Any(vec![earlier.clone(), test]),
                None => merged.push((target, test)),
            }
        }
        Ok((merged, assumptions))
    }

    fn build_constraint(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
        assumptions: &mut Assumptions,
        budget: &mut usize,
    ) -> Result<Constraint> {
        *budget = budget.checked_sub(1).ok_or(NOT_AFFINE)?;
        let fact = self.cache.facts.iter().find(|(known, _)| *known == value);
        if let Some(constant) = value.bits().or(fact.map(|(_, truth)| (*truth).into())) {
            return Ok(if constant == 0 { Constraint::FALSE } else { Constraint::TRUE });
        }
        let mut local_assumptions = Assumptions::new();
        let is_useful = |test: &Constraint| {
            test.polys()
                .iter()
                .all(|polynomial| polynomial.is_affine() || !polynomial.is_invariant())
        };
        if let Some(test) =
            ok_unless_fatal(self.evaluate_logic(value, block, &mut local_assumptions, budget))?
                .filter(is_useful)
        {
            assumptions.extend(local_assumptions);
            return Ok(test);
        }
        let number = if value.is(LlvmOpcode::Phi) {
            self.evaluate_unsigned(value, block)?
        } else {
            self.evaluate_as_parameter(value)?
        };
        assumptions.extend(number.assumptions);
        Ok(Constraint::NonNegative(number.poly - 1))
    }

    fn evaluate_logic(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
        assumptions: &mut Assumptions,
        budget: &mut usize,
    ) -> Result<Constraint> {
        let opcode = value.opcode().ok_or(NOT_AFFINE)?;
        if opcode == LlvmOpcode::ICmp {
            return self.evaluate_icmp(value, block, assumptions);
        }
        if opcode == LlvmOpcode::Trunc {
            let number = self.evaluate_integer(value.operand(0), block)?;
            let bit = self.evaluate_lowest_bit(number, block)?;
            assumptions.extend(bit.assumptions);
            return Ok(Constraint::Zero(bit.poly - 1));
        }
        let mut operand =
            |position| self.build_constraint(value.operand(position), block, assumptions, budget);
        Ok(match opcode {
            LlvmOpcode::Freeze => {
                let test = operand(0)?;
                assumptions.extend(self.assume_not_poison(value.operand(0), block)?);
                test
            }
            LlvmOpcode::And => Constraint::All(vec![operand(0)?, operand(1)?]),
            LlvmOpcode::Or => Constraint::Any(vec![operand(0)?, operand(1)?]),
            LlvmOpcode::Xor => {
                let (a, b) = (operand(0)?, operand(1)?);
                choose(a, b.negated(), b)
            }
            LlvmOpcode::Select => choose(operand(0)?, operand(1)?, operand(2)?),
            _ => return Err(NOT_AFFINE),
        })
    }

    fn evaluate_icmp(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
        assumptions: &mut Assumptions,
    ) -> Result<Constraint> {
        let predicate =
            value.instruction().and_then(|i| i.get_icmp_predicate()).ok_or(NOT_AFFINE)?;
        let (left, right) = (value.operand(0), value.operand(1));
        if let (SLT, Some(0)) | (SGT, Some(-1)) = (predicate, right.integer()) {
            let test = self.evaluate_sign_test(left, block, assumptions, 3)?;
            return Ok(if predicate == SGT { test } else { test.negated() });
        }
        if matches!(predicate, EQ | NE)
            && right.integer() == Some(0)
            && ok_unless_fatal(self.evaluate_at(left, block))?.is_none()
        {
            assumptions.extend(self.assume_not_zero(left)?);
            return Ok(if predicate == EQ { Constraint::FALSE } else { Constraint::TRUE });
        }
        let bits = self.width(left)?;
        let ends_loop = block != self.region.exit
            && self.region.cfg[block].successors.iter().any(|to| *to <= block);
        let is_unsigned = matches!(predicate, ULT | ULE | UGT | UGE) && !value.flags().same_sign;
        let (mut a, mut b, may_be_negative) = if left.type_class() == TypeClass::Pointer {
            if is_null(right) && matches!(predicate, EQ | NE) {
                let address = self.evaluate_at(left, block)?;
                if self.is_scratch(&address) && address.poly.is_zero() {
                    assumptions.extend(address.assumptions);
                    return Ok(if predicate == EQ { Constraint::FALSE } else { Constraint::TRUE });
                }
            }
            if left.is_constant() || right.is_constant() {
                return Err(NOT_AFFINE);
            }
            let (a, b) = (self.evaluate_at(left, block)?, self.evaluate_at(right, block)?);
            let (a, b) = self.compute_pointer_distance(
                a,
                b,
                block,
                bits,
                ends_loop && matches!(predicate, EQ | NE),
            )?;
            (a, b, false)
        } else {
            let (a, b) =
                (self.evaluate_integer(left, block)?, self.evaluate_integer(right, block)?);
            let is_equality = matches!(predicate, EQ | NE);
            if bits < 32 && a.poly.is_invariant() && b.poly.is_invariant() {
                return Err(NOT_AFFINE);
            }
            // Short values use their top bit. Longer ones are taken to have wrapped below zero.
            let as_unsigned = if is_equality {
                bits < 32 && !(a.signed && b.signed)
            } else {
                is_unsigned && bits < 32
            };
            if as_unsigned || (is_unsigned || is_equality) && a.unsigned && b.unsigned {
                (a.into_unsigned(bits), b.into_unsigned(bits), false)
            } else if bits == 1 {
                return Err(NOT_AFFINE);
            } else {
                (a.into_signed(bits), b.into_signed(bits), is_unsigned)
            }
        };
        if ends_loop && !may_be_negative {
            self.cancel_stride([&mut a, &mut b]);
        }
        self.name_products([&mut a, &mut b], ends_loop)?;
        assumptions.extend(a.assumptions.iter().chain(&b.assumptions).cloned());
        let mut less = |a: &SymbolicValue, b: &SymbolicValue| {
            if may_be_negative {
                unsigned_less(a, b, bits, assumptions)
            } else {
                Constraint::less(&a.poly, &b.poly)
            }
        };
        Ok(match predicate {
            EQ => Constraint::Zero(a.poly - b.poly),
            NE => Constraint::Zero(a.poly - b.poly).negated(),
            SLT | ULT => less(&a, &b),
            SGE | UGE => less(&a, &b).negated(),
            SGT | UGT => less(&b, &a),
            SLE | ULE => less(&b, &a).negated(),
        })
    }

    /// Two numbers that compare as two addresses do: zero for the one that catches up, and the
    /// distance for the other. If they `must_meet`, that is counted in steps.
    fn compute_pointer_distance(
        &mut self,
        a: SymbolicValue,
        b: SymbolicValue,
        block: BlockId,
        bits: u32,
        must_meet: bool,
    ) -> Result<(SymbolicValue, SymbolicValue)> {
        let motion = (a.poly.clone() - &b.poly).filter(|term| !term.iter().all(Variable::is_param));
        let is_behind = motion.leading().is_some_and(|(_, step)| step > 0);
        let (from, to) = if is_behind { (a, b) } else { (b, a) };
        let bytes = self.subtract_pointers(to, from, block)?.into_signed(bits);
        let step = i64::try_from(motion.content()).ok();
        let step = step.filter(|step| *step > 1 && must_meet);
        let steps = step.and_then(|step| self.divide_exactly(&bytes, step)).unwrap_or(bytes);
        let zero = SymbolicValue::exactly(0);
        Ok(if is_behind { (zero, steps) } else { (steps, zero) })
    }

    /// `value >= 0`. LLVM merges several such tests with `or`, `and` and `xor`.
    fn evaluate_sign_test(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
        assumptions: &mut Assumptions,
        levels: usize,
    ) -> Result<Constraint> {
        if levels > 0 && matches!(value.opcode(), Some(LlvmOpcode::Or | LlvmOpcode::And)) {
            let parts = value
                .operands()
                .map(|part| self.evaluate_sign_test(part, block, assumptions, levels - 1));
            let parts = parts.collect::<Result<_>>()?;
            return Ok(if value.is(LlvmOpcode::Or) {
                Constraint::All(parts)
            } else {
                Constraint::Any(parts)
            });
        }
        if levels > 0 && value.is(LlvmOpcode::Xor) && !value.operand(1).is_constant() {
            let a = self.evaluate_sign_test(value.operand(0), block, assumptions, 0)?;
            let b = self.evaluate_sign_test(value.operand(1), block, assumptions, 0)?;
            return Ok(choose(a, b.clone(), b.negated()));
        }
        let number = self.evaluate_signed(value, block)?;
        assumptions.extend(number.assumptions);
        Ok(Constraint::NonNegative(number.poly))
    }
}

/// `a < b` as unsigned numbers, given their signed values. The side that looks like a bound is
/// assumed not to be negative; the other may be, as in `(unsigned)(x - 1) < width`.
fn unsigned_less(
    a: &SymbolicValue,
    b: &SymbolicValue,
    bits: u32,
    assumptions: &mut Assumptions,
) -> Constraint {
    let less = Constraint::less(&a.poly, &b.poly);
    let sign_is_clear = |x: &SymbolicValue| {
        if x.unsigned { Constraint::TRUE } else { Constraint::NonNegative(x.poly.clone()) }
    };
    let variation = |x: &SymbolicValue| {
        (x.poly.variables().filter(|variable| !variable.is_param()).max(), x.poly.degree())
    };
    let b_is_bound = variation(b) <= variation(a);
    let bound = if b_is_bound { b } else { a };
    let is_huge = bound.poly.as_constant().is_some_and(|constant| constant < 0);
    if !is_huge {
        assumptions.extend(bound.clone().into_unsigned(bits).assumptions);
    }
    let parts = vec![if b_is_bound { sign_is_clear(a) } else { sign_is_clear(b).negated() }, less];
    if b_is_bound != is_huge { Constraint::All(parts) } else { Constraint::Any(parts) }
}

fn choose(condition: Constraint, yes: Constraint, no: Constraint) -> Constraint {
    let otherwise = condition.negated();
    match (yes, no) {
        (yes, no) if no == Constraint::FALSE => Constraint::All(vec![condition, yes]),
        (yes, no) if yes == Constraint::FALSE => Constraint::All(vec![otherwise, no]),
        (yes, no) if yes == Constraint::TRUE => Constraint::Any(vec![condition, no]),
        (yes, no) if no == Constraint::TRUE => Constraint::Any(vec![otherwise, yes]),
        (yes, no) => Constraint::Any(vec![
            Constraint::All(vec![condition, yes]),
            Constraint::All(vec![otherwise, no]),
        ]),
    }
}
