//! Evaluates an address that is not affine to a polynomial in its *index operands*.
//!
//! In `image[rows[y] * width + x]`, the index operand is `rows[y]`: the largest part of the
//! subscript that is no linear function of other parts.

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::ScalarEvolution;
use super::evaluate::{NOT_AFFINE, ok_unless_fatal};
use crate::diagnostics::Result;
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::frontend::symbols::symbolic::SymbolicValue;
use crate::llvm::{BlockId, TypeClass, Value};

/// The maximum number of instructions between an address and its index operands.
const MAX_INSTRUCTIONS: usize = 32;

/// An address in which `Variable::Operand(n)` is the signed value of `operands[n]`.
#[derive(Clone)]
pub struct IndexedAddress<'ir> {
    pub address: SymbolicValue,
    pub operands: Vec<Value<'ir>>,
}

impl<'ir> ScalarEvolution<'_, '_, 'ir> {
    /// `None` unless `value` is a polynomial that is linear in the iterators.
    pub fn evaluate_if_linear(
        &mut self,
        value: Value<'ir>,
        block: BlockId,
    ) -> Result<Option<SymbolicValue>> {
        let result = ok_unless_fatal(self.evaluate_at(value, block))?;
        Ok(result.filter(|result| result.poly.coefficients().is_some()))
    }

    pub fn evaluate_indexed_address(
        &mut self,
        pointer: Value<'ir>,
        block: BlockId,
    ) -> Result<IndexedAddress<'ir>> {
        let (mut pending, mut visited, mut operands) = (vec![pointer], Vec::new(), Vec::new());
        while let Some(value) = pending.pop() {
            if visited.contains(&value) || self.evaluate_if_linear(value, block)?.is_some() {
                continue;
            }
            visited.push(value);
            match value.type_class() {
                _ if visited.len() > MAX_INSTRUCTIONS => return Err(NOT_AFFINE),
                _ if self.is_linear_operation(value, block)? => pending.extend(value.operands()),
                TypeClass::Int(2..=64) => operands.push(value),
                _ => return Err(NOT_AFFINE),
            }
        }
        let remove = |value: &Value<'ir>| self.cache.known.remove_entry(value);
        let nonlinear: Vec<_> = visited.iter().filter_map(remove).collect();
        let (checkpoint, failed) =
            (self.cache.checkpoint(), std::mem::take(&mut self.cache.failed));
        for (index, operand) in operands.iter().enumerate() {
            let variable = Polynomial::from(Variable::Operand(index));
            self.cache.insert(*operand, SymbolicValue::exactly(variable));
        }
        let address = self.evaluate_if_linear(pointer, block);
        self.cache.roll_back(checkpoint, |_| true);
        self.cache.known.extend(nonlinear);
        self.cache.failed = failed;
        Ok(IndexedAddress { address: address?.ok_or(NOT_AFFINE)?, operands })
    }

    /// Whether `value` is a linear function of its operands, in the current iteration of `block`.
    fn is_linear_operation(&mut self, value: Value<'ir>, block: BlockId) -> Result<bool> {
        let loops = self.region.defining_block(value).map(|defining| self.region.loops(defining));
        if !loops.is_some_and(|loops| self.region.loops(block).starts_with(loops)) {
            return Ok(false);
        }
        let mut is_invariant = |index| -> Result<bool> {
            let factor = self.evaluate_if_linear(value.operand(index), block)?;
            Ok(factor.is_some_and(|factor| factor.poly.is_invariant()))
        };
        Ok(match value.opcode() {
            Some(LlvmOpcode::GetElementPtr | LlvmOpcode::Add | LlvmOpcode::Sub) => true,
            Some(LlvmOpcode::Or) => value.flags().disjoint,
            Some(LlvmOpcode::Shl) => value.operand(1).is_constant(),
            Some(LlvmOpcode::Mul) => is_invariant(0)? || is_invariant(1)?,
            Some(LlvmOpcode::Trunc) => matches!(value.type_class(), TypeClass::Int(32..)),
            Some(LlvmOpcode::SExt | LlvmOpcode::ZExt) => {
                matches!(value.operand(0).type_class(), TypeClass::Int(32..))
            }
            _ => false,
        })
    }
}
