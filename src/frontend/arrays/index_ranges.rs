//! Interval arithmetic on the index operands of a load, in expressions for the run-time checks.
//!
//! A range bounds the signed value of an integer, provided that the `IndexChecks::conditions` hold.

use std::collections::HashMap;

use inkwell::values::InstructionOpcode as LlvmOpcode;

use crate::diagnostics::{RejectReason, Result};
use crate::frontend::assumptions::AssumptionKind;
use crate::frontend::mapping::{IndexChecks, IndexTable, IndexedRead, SubscriptRange};
use crate::frontend::model::PartialModel;
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::frontend::symbols::symbolic::Base;
use crate::ir::ExprOp::{Add, FloorDiv, Le, Max, Min, Mul, Sub};
use crate::ir::{Expr, ExprOp, Symbol};
use crate::llvm::{BlockId, TypeClass, Value};

/// The maximum depth of the instructions behind an index operand. It bounds the expressions' size.
const MAX_DEPTH: usize = 6;
/// An integer of at most this many bits is bounded by its type.
const MAX_NARROW_BITS: u32 = 16;

type Range = SubscriptRange;

impl Range {
    fn new(low: impl Into<Expr>, high: impl Into<Expr>) -> Self {
        Self { low: low.into(), high: high.into() }
    }

    fn of_signed_type(bits: u32) -> Self {
        Self::new(i64::MIN >> (64 - bits), i64::MAX >> (64 - bits))
    }

    /// The range of `op`, which must not decrease in either operand.
    fn combine(self, op: ExprOp, other: Self) -> Self {
        Self::new(self.low.apply(op, other.low), self.high.apply(op, other.high))
    }

    fn unite(self, other: Self) -> Self {
        Self::new(self.low.apply(Min, other.low), self.high.apply(Max, other.high))
    }

    fn scale(&self, factor: &Expr) -> Self {
        let [a, b] = [&self.low, &self.high].map(|end| end.clone().apply(Mul, factor.clone()));
        match factor.as_constant() {
            Some(0..) => Self::new(a, b),
            _ => Self::new(a.clone().apply(Min, b.clone()), a.apply(Max, b)),
        }
    }
}

/// Computes the ranges for one indexed load.
pub struct IndexRangeAnalysis<'m, 'a, 'ir> {
    pub model: &'m mut PartialModel<'a, 'ir>,
    checks: &'m mut IndexChecks,
    /// The number of loops around the indexed load.
    loop_depth: usize,
    recursion_depth: usize,
    known: HashMap<(Value<'ir>, BlockId), Option<Range>>,
}

impl<'m, 'a, 'ir> IndexRangeAnalysis<'m, 'a, 'ir> {
    pub fn new(
        model: &'m mut PartialModel<'a, 'ir>,
        checks: &'m mut IndexChecks,
        block: BlockId,
    ) -> Self {
        let loop_depth = model.region.depth(block);
        Self { model, checks, loop_depth, recursion_depth: 0, known: HashMap::new() }
    }

    pub fn require_non_negative(&mut self, range: &Range) {
        self.checks.conditions.push(Expr::from(0).apply(Le, range.low.clone()));
    }

    /// Requires `range` to lie strictly between minus and plus two to the `bits`.
    pub fn require_magnitude_below(&mut self, range: &Range, bits: u32) {
        let limit = i64::MAX >> (63 - bits);
        let limits =
            [Expr::from(-limit).apply(Le, range.low.clone()), range.high.clone().apply(Le, limit)];
        self.checks.conditions.extend(limits);
    }

    /// The range of `polynomial` in `block`. `operand_ranges` bounds each `Variable::Operand`.
    pub fn compute_polynomial_range(
        &mut self,
        polynomial: &Polynomial,
        operand_ranges: &[Range],
        block: BlockId,
    ) -> Result<Range> {
        let (mut rest, mut sum) = (polynomial.clone(), Range::new(0, 0));
        for (variable, factor) in polynomial.coefficients().ok_or(RejectReason::Subscript)? {
            if let Variable::Operand(index) = variable {
                let scaled = operand_ranges[index].scale(&self.model.symbols.build_expr(&factor)?);
                (rest, sum) = (rest - factor * variable, sum.combine(Add, scaled));
            }
        }
        self.model.assumptions.site = (block, AssumptionKind::Shape);
        let domain = self.model.domains.blocks[&block].domain;
        let bounds = self.model.solver().compute_bounds(&rest, domain)?;
        Ok(self.model.solver().build_subscript_range(&bounds)?.combine(Add, sum))
    }

    /// The range of `value` where `block` uses it. `None` if only a wide type bounds it.
    pub fn compute_value_range(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
    ) -> Result<Option<Range>> {
        let TypeClass::Int(bits @ ..=64) = value.type_class() else { return Ok(None) };
        if let Some(known) = self.known.get(&(value, block)) {
            return Ok(known.clone());
        }
        let linear = self.model.evaluator().evaluate_if_linear(value, block)?;
        let range = match (linear, self.model.region.defining_block(value)) {
            (Some(number), _)
                if number.base.is_none() && bits > 1 && (number.signed || bits >= 32) =>
            {
                let number = number.into_signed(bits);
                self.model.assumptions.add_assumptions(number.assumptions, block);
                Some(self.compute_polynomial_range(&number.poly, &[], block)?)
            }
            _ if bits <= MAX_NARROW_BITS => Some(Range::of_signed_type(bits)),
            (_, Some(defining_block)) if self.recursion_depth < MAX_DEPTH => {
                self.recursion_depth += 1;
                let range = self.compute_instruction_range(value, bits, defining_block)?;
                self.recursion_depth -= 1;
                range
            }
            _ => None,
        };
        self.known.insert((value, block), range.clone());
        Ok(range)
    }

    fn compute_instruction_range(
        &mut self,
        value: Value<'ir>,
        bits: u32,
        block: BlockId,
    ) -> Result<Option<Range>> {
        let constant = value.operands().nth(1).and_then(Value::integer);
        let mut compute_operand = |index| self.compute_value_range(value.operand(index), block);
        let range = match (value.opcode(), constant) {
            (Some(LlvmOpcode::Load), _) => return self.compute_table_range(value, bits, block),
            (Some(LlvmOpcode::Call), _) => return self.compute_min_max_range(value, bits, block),
            (Some(LlvmOpcode::And), Some(mask @ 0..)) => {
                let is_wide = mask >> MAX_NARROW_BITS != 0;
                let operand = if is_wide { compute_operand(0)? } else { None };
                let operand = operand.inspect(|range| self.require_non_negative(range));
                Some(Range::new(
                    0,
                    operand.map_or(mask.into(), |range| range.high.apply(Min, mask)),
                ))
            }
            (Some(LlvmOpcode::SExt | LlvmOpcode::Trunc), _) => compute_operand(0)?,
            (Some(LlvmOpcode::ZExt), _) => match value.operand(0).type_class() {
                TypeClass::Int(narrow @ ..=MAX_NARROW_BITS) => {
                    Some(Range::new(0, (1 << narrow) - 1))
                }
                _ => compute_operand(0)?.inspect(|range| self.require_non_negative(range)),
            },
            (Some(LlvmOpcode::Select), _) => {
                compute_operand(1)?.zip(compute_operand(2)?).map(|(yes, no)| yes.unite(no))
            }
            (Some(opcode @ (LlvmOpcode::SRem | LlvmOpcode::URem)), _) => {
                let Some(divisor) = compute_operand(1)? else { return Ok(None) };
                let dividend = if opcode == LlvmOpcode::SRem { compute_operand(0)? } else { None };
                self.require_non_negative(&divisor);
                let max = divisor.high.apply(Sub, 1);
                let min = Expr::from(0).apply(Sub, max.clone());
                let min = match dividend {
                    Some(dividend) => dividend.low.apply(Min, 0).apply(Max, min),
                    None if opcode == LlvmOpcode::SRem => min,
                    None => 0.into(),
                };
                Some(Range::new(min, max))
            }
            (Some(LlvmOpcode::Shl), Some(shift @ 0..62)) => {
                compute_operand(0)?.map(|range| range.scale(&(1 << shift).into()))
            }
            (Some(LlvmOpcode::AShr | LlvmOpcode::LShr), Some(shift @ 1..62)) => {
                compute_operand(0)?.map(|range| self.divide_range(range, 1 << shift))
            }
            (Some(LlvmOpcode::SDiv | LlvmOpcode::UDiv), Some(divisor @ 1..)) => {
                compute_operand(0)?.map(|range| self.divide_range(range, divisor))
            }
            (Some(opcode @ (LlvmOpcode::Add | LlvmOpcode::Sub | LlvmOpcode::Mul)), _) => {
                compute_operand(0)?.zip(compute_operand(1)?).map(|(a, b)| match opcode {
                    LlvmOpcode::Add => a.combine(Add, b),
                    LlvmOpcode::Sub => a.combine(Add, b.scale(&(-1).into())),
                    _ => a.scale(&b.low).unite(a.scale(&b.high)),
                })
            }
            _ => None,
        };
        Ok(range.inspect(|range| self.require_magnitude_below(range, bits - 1)))
    }

    /// All kinds of division agree on a dividend that is not negative, so that is required.
    fn divide_range(&mut self, dividend: Range, divisor: i64) -> Range {
        self.require_non_negative(&dividend);
        dividend.combine(FloorDiv, Range::new(divisor, divisor))
    }

    fn compute_min_max_range(
        &mut self,
        call: Value<'ir>,
        bits: u32,
        block: BlockId,
    ) -> Result<Option<Range>> {
        let name = call.callee().unwrap_or_default();
        let kind = name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next());
        if !matches!(kind, Some("smin" | "smax" | "umin")) {
            return Ok(None);
        }
        let limit = self.compute_value_range(call.operand(1), block)?;
        if kind == Some("umin") {
            let limit = limit.inspect(|limit| self.require_non_negative(limit));
            return Ok(limit.map(|limit| Range::new(0, limit.high)));
        }
        let [a, b] = [self.compute_value_range(call.operand(0), block)?, limit]
            .map(|range| range.unwrap_or(Range::of_signed_type(bits)));
        Ok(Some(a.combine(if kind == Some("smin") { Min } else { Max }, b)))
    }

    /// The minimum and the maximum of the entries that `load` reads, which the checks scan for.
    /// `None` unless the program is sure to read them, and to use each many times.
    fn compute_table_range(
        &mut self,
        load: Value<'ir>,
        bits: u32,
        block: BlockId,
    ) -> Result<Option<Range>> {
        let Some(address) = self.model.evaluator().evaluate_if_linear(load.operand(0), block)?
        else {
            return Ok(None);
        };
        let index_bits = self.model.region.function.index_bits();
        let address = if index_bits < 64 { address.into_signed(index_bits) } else { address };
        let varying = address.poly.filter(|term| !term.iter().all(Variable::is_param));
        let is_iterator = |variable| matches!(variable, Variable::Iterator(_));
        let reached = &self.model.domains.blocks[&block];
        let (Some(Base::Fixed(base)), Ok(stride @ 1..)) =
            (address.base, i64::try_from(varying.content()))
        else {
            return Ok(None);
        };
        let is_dense = varying.terms().all(|(_, factor)| factor.abs() == stride.into());
        if !(is_dense && varying.variables().all(is_iterator) && matches!(bits, 32 | 64))
            || varying.terms().count() >= self.loop_depth
            || !varying.is_affine()
            || reached.guard.is_some()
        {
            return Ok(None);
        }
        let uses = [(reached.domain, varying.map_coefficients(i128::signum))];
        self.model.assumptions.add_assumptions(address.assumptions, block);
        self.model.assumptions.site.0 = block;
        let entries = self.model.solver().compute_loaded_rows(&uses, &uses)?;
        let offset = self.model.symbols.build_expr(&(address.poly - varying))?;
        let table = IndexTable { base, offset: offset.clone(), stride, bits, entries };
        let known = self.checks.tables.iter().position(|(known, _)| *known == table);
        let number = known.unwrap_or(self.checks.tables.len());
        let bounds = ["&min", "&max"].map(|label| Symbol::numbered(label, number));
        if known.is_none() {
            let entry = Range::new(offset.clone(), offset.apply(Add, i64::from(bits / 8) - 1));
            let bytes = table.entries.scale(&stride.into()).combine(Add, entry);
            self.checks.reads.push(IndexedRead { base, bytes });
            self.checks.tables.push((table, bounds));
        }
        Ok(Some(Range::new(Expr::Symbol(bounds[0]), Expr::Symbol(bounds[1]))))
    }
}
