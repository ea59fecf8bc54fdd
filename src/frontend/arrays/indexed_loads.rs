//! Loads whose subscripts are not affine, from memory that the region does not write.
//!
//! Such a load adds no dependence, so it becomes an operation on its index operands and belongs to
//! no array. The run-time checks need only the range of its addresses.

use std::collections::HashSet;

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::index_ranges::IndexRangeAnalysis;
use super::references::{AccessCollector, pointers_of};
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::mapping::{IndexedRead, SubscriptRange};
use crate::frontend::scalar_evolution::evaluate::ok_unless_fatal;
use crate::frontend::style::LoadStyle;
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::frontend::symbols::symbolic::{Assumption, Base};
use crate::ir::{ExprOp, Type};
use crate::llvm::{BlockId, Value};

impl<'ir> AccessCollector<'_, '_, 'ir> {
    /// Requests a restart that models `load` as an indexed load, if its address needs and allows
    /// that. Returns whether it did.
    pub(super) fn request_indexed_load(
        &mut self,
        load: Value<'ir>,
        block: BlockId,
    ) -> Result<bool> {
        let ty = self.model.symbols.convert_type(load)?;
        let is_element = ty.has_no_padding() && !matches!(ty, Type::Other { .. });
        if self.model.style.loads == LoadStyle::Affine || !is_element {
            return Ok(false);
        }
        let address = self.model.evaluator().evaluate_indexed_address(load.operand(0), block);
        let is_possible = ok_unless_fatal(address)?.is_some_and(|indexed| {
            // In an inner nest that leaves the operands invariant, the load is affine and can be packed.
            !indexed.operands.is_empty()
                && matches!(indexed.address.base, Some(Base::Fixed(_)))
                && self.find_variation_depth(indexed.operands) + 2 > self.region.depth(block)
        });
        if is_possible {
            self.model.restart.is_requested |= self.model.restart.indexed_loads.insert(load);
        }
        Ok(is_possible)
    }

    /// The depth of the deepest PHI that one of `values` is computed or loaded from.
    fn find_variation_depth(&self, mut values: Vec<Value<'ir>>) -> usize {
        let (mut visited, mut depth) = (HashSet::new(), 0);
        while let Some(value) = values.pop() {
            match self.region.defining_block(value).filter(|_| visited.insert(value)) {
                Some(block) if value.is(LlvmOpcode::Phi) => {
                    depth = depth.max(self.region.depth(block))
                }
                Some(_) => values.extend(value.operands()),
                None => {}
            }
        }
        depth
    }

    /// Computes the address range of `load`, and the conditions under which no subscript wraps.
    pub(super) fn collect_indexed_load(&mut self, load: Value<'ir>, block: BlockId) -> Result<()> {
        let indexed = self.uses.indexed_loads[&load].clone();
        let bits = self.region.function.index_bits();
        let address = if bits < 64 { indexed.address.into_signed(bits) } else { indexed.address };
        let Some(Base::Fixed(base)) = address.base else {
            return Err(RejectReason::IndirectAddress);
        };
        let bytes = self.model.symbols.convert_type(load)?.bytes();
        let mut analysis =
            IndexRangeAnalysis::new(self.model, &mut self.memory.index_checks, block);
        let operand_ranges = (indexed.operands.iter())
            .map(|operand| analysis.compute_value_range(*operand, block))
            .collect::<Result<Option<Vec<_>>>>()?
            .ok_or(RejectReason::IndirectAddress)?;
        for assumption in address.assumptions {
            let has_operand = |polynomial: &Polynomial| {
                polynomial.variables().any(|variable| matches!(variable, Variable::Operand(_)))
            };
            let mut compute_range =
                |polynomial| analysis.compute_polynomial_range(polynomial, &operand_ranges, block);
            match &assumption {
                _ if !assumption.poly().is_some_and(has_operand) => {
                    analysis.model.assumptions.add_assumptions([assumption], block);
                }
                Assumption::NonNegative(polynomial) => {
                    let range = compute_range(polynomial)?;
                    analysis.require_non_negative(&range);
                }
                Assumption::Bounded(polynomial, bits) => {
                    let range = compute_range(polynomial)?;
                    analysis.require_magnitude_below(&range, *bits);
                }
                _ => return Err(RejectReason::Subscript),
            }
        }
        let SubscriptRange { low, high } =
            analysis.compute_polynomial_range(&address.poly, &operand_ranges, block)?;
        let bytes = SubscriptRange { low, high: high.apply(ExprOp::Add, i64::from(bytes) - 1) };
        self.memory.index_checks.reads.push(IndexedRead { base, bytes });
        Ok(())
    }

    /// Rejects the indexed loads that the run-time checks cannot cover, or would always refuse.
    pub(super) fn check_indexed_loads(&self) -> Result<()> {
        let (checks, values) = (&self.memory.index_checks, &self.model.symbols.values);
        let stores = || self.memory.references.iter().filter(|store| store.site.is_write);
        let is_unsupported = |read: &IndexedRead| {
            values.transitive_inputs([read.base]).iter().any(|input| values.is_scratch(*input))
                || stores().any(|store| {
                    matches!(store.base, Base::Row { .. } | Base::Periodic { row: Some(_), .. })
                        || pointers_of(&store.base).contains(&read.base)
                })
        };
        let is_never_valid = checks.conditions.iter().any(|holds| holds.as_constant() == Some(0));
        match is_never_valid || checks.reads.iter().any(is_unsupported) {
            true if stores().any(|store| store.offset.coefficients().is_none()) => {
                Err(RejectReason::Subscript)
            }
            true => Err(RejectReason::IndirectAddress),
            false => Ok(()),
        }
    }
}
