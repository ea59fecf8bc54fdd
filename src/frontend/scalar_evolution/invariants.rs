//! Values that stay the same while the region runs, and so can be parameters and base pointers.
//!
//! A load from a fixed address counts as one. Versioning checks that the region does not write it.

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::ScalarEvolution;
use super::evaluate::{NOT_AFFINE, ok_unless_fatal};
use crate::diagnostics::Result;
use crate::frontend::detection::{InstructionKind, classify_instruction};
use crate::frontend::mapping::Origin;
use crate::frontend::operations::elementwise_intrinsic;
use crate::frontend::region::strip_geps;
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::frontend::symbols::symbolic::{Assumption, Base, SymbolicValue};
use crate::ir::ValueId;
use crate::llvm::{BlockId, TypeClass, Value, instructions};

/// The maximum number of instructions between an invariant value and what is known before the
/// region.
pub const MAX_LEVELS: usize = 24;

/// What makes two instructions compute the same from the same operands.
pub type OperationKey = (String, TypeClass, Vec<ValueId>);

impl<'ir> ScalarEvolution<'_, '_, 'ir> {
    /// An invariant value as a parameter or a base of its own.
    pub(super) fn evaluate_as_parameter(&mut self, value: Value<'ir>) -> Result<SymbolicValue> {
        let id = self.intern_invariant(value, MAX_LEVELS)?;
        self.symbolize_invariant(id)
    }

    /// Parameters are sign-extended, except that an `i1` is 0 or 1.
    pub(super) fn symbolize_invariant(&mut self, id: ValueId) -> Result<SymbolicValue> {
        let mut symbol = match self.symbols.values.class(id) {
            TypeClass::Pointer => SymbolicValue::pointer(Base::Fixed(id)),
            TypeClass::Int(1) => {
                SymbolicValue { signed: false, unsigned: true, ..self.expand_param(id) }
            }
            TypeClass::Int(..=64) => self.expand_param(id),
            _ => return Err(NOT_AFFINE),
        };
        symbol.assumptions.insert(Assumption::Invariant(id));
        Ok(symbol)
    }

    /// Parameter `id` as the constant or the multiple that it is assumed to be, if any. Either comes
    /// with the assumption that has it checked, since the polynomial may lose the parameter.
    pub(super) fn expand_param(&mut self, id: ValueId) -> SymbolicValue {
        let (mut value, checked) = if let Some(constant) = self.restart.fixed.get(&id) {
            (SymbolicValue::exactly(i128::from(*constant)), id)
        } else if let Some(&by) = self.restart.multiples.get(&id) {
            let quotient = self.symbols.values.intern(Origin::Quotient { of: id, by });
            (self.expand_scaled_param(quotient, by.into()), quotient)
        } else {
            return SymbolicValue::exactly(Variable::Param(id));
        };
        value.assumptions.insert(Assumption::Invariant(checked));
        value
    }

    /// [`Self::expand_param`] times `factor`.
    pub(super) fn expand_scaled_param(&mut self, id: ValueId, factor: i128) -> SymbolicValue {
        let SymbolicValue { poly, assumptions, .. } = self.expand_param(id);
        SymbolicValue { assumptions, ..SymbolicValue::exactly(poly * factor) }
    }

    /// Assumes that a parameter is a multiple of a constant, and returns it as such.
    pub(super) fn assume_multiple(&mut self, id: ValueId, of: i64) -> Polynomial {
        self.restart.multiples.entry(id).or_insert_with(|| {
            self.restart.is_requested = true;
            of
        });
        self.expand_param(id).poly
    }

    pub fn intern_entering_value(&mut self, phi: Value<'ir>) -> ValueId {
        self.symbols
            .values
            .intern(self.region.find_entering_value(phi).map_or(Origin::Entering(phi), Origin::Ir))
    }

    pub fn intern_invariant(&mut self, value: Value<'ir>, levels: usize) -> Result<ValueId> {
        if let Some(known) = self.cache.invariants.get(&value) {
            return Ok(*known);
        }
        // While a value is being analyzed it counts as variant, which ends any cycle.
        if !self.cache.variant.insert(value) {
            return Err(NOT_AFFINE);
        }
        let found = match (self.region.defining_block(value), value.opcode()) {
            (None, Some(LlvmOpcode::Load))
                if levels > 0
                    && self.region.options.invariant_load_hoisting
                    && !self.seems_stale(value) =>
            {
                let location =
                    ok_unless_fatal(self.intern_invariant_load(value, self.region.exit, false))?;
                Ok(location.unwrap_or_else(|| self.symbols.values.intern(Origin::Ir(value))))
            }
            (None, _) => Ok(self.symbols.values.intern(Origin::Ir(value))),
            _ if levels == 0 => Err(NOT_AFFINE),
            (Some(block), Some(LlvmOpcode::Load)) => {
                self.intern_invariant_load(value, block, false)
            }
            (Some(_), Some(LlvmOpcode::Phi)) => {
                self.intern_reloaded_phi(value, levels - 1, |_| false)
            }
            (Some(_), _) => self.intern_computation(value, levels - 1),
        };
        if let Ok(id) = found {
            self.cache.invariants.insert(value, id);
        }
        found
    }

    /// Whether the object that `load` reads is passed to a call with side effects between `load`
    /// and the region. The check that the location still holds that value would probably fail.
    fn seems_stale(&self, load: Value<'ir>) -> bool {
        let cfg = self.region.cfg;
        let Some(load_block) = cfg.defining_block(load) else { return false };
        let follows_load = |call: Value<'ir>, block| match block == load_block {
            true => {
                instructions(cfg[block].ir).find(|other| [load, call].contains(other)) == Some(load)
            }
            false => cfg.dominates(load_block, block),
        };
        let is_intervening_call = |call: Value<'ir>| {
            call.is(LlvmOpcode::Call)
                && call.flags().has_side_effects
                && cfg.defining_block(call).is_some_and(|block| {
                    block != self.region.entry
                        && cfg.dominates(block, self.region.entry)
                        && follows_load(call, block)
                })
        };
        // LLVM merges `load` with later loads only if nothing has changed the location.
        let is_merged = load.users().iter().any(|user| user.is(LlvmOpcode::Phi));
        let object = strip_geps(load.operand(0));
        !is_merged && !object.is_constant() && object.users().into_iter().any(is_intervening_call)
    }

    /// A pointer that does not vary, as a value of its own.
    pub(super) fn intern_fixed_address(
        &mut self,
        address: SymbolicValue,
        block: BlockId,
    ) -> Result<ValueId> {
        let Some(Base::Fixed(base)) = address.base else { return Err(NOT_AFFINE) };
        if !address.poly.is_invariant() || block == self.region.exit && !address.is_unconditional()
        {
            return Err(NOT_AFFINE);
        }
        let pointer = self.symbols.intern_offset_pointer(base, &address.poly)?;
        for assumption in address.assumptions.into_iter().filter(|_| block != self.region.exit) {
            if assumption != Assumption::Invariant(base) {
                self.assumptions.conditional_addresses.insert(pointer);
            }
            self.assumptions.add_address_assumption(pointer, assumption, block);
        }
        Ok(pointer)
    }

    /// The content of the fixed address that a load reads. Its block is the exit if it is outside.
    pub(super) fn intern_invariant_load(
        &mut self,
        load: Value<'ir>,
        block: BlockId,
        is_swapped: bool,
    ) -> Result<ValueId> {
        let class = load.type_class();
        if !self.region.options.invariant_load_hoisting
            || matches!(class, TypeClass::Other)
            || classify_instruction(self.region.function, load) != Ok(InstructionKind::Load)
        {
            return Err(NOT_AFFINE);
        }
        self.require_undecided(load, None)?;
        let address = self.evaluate_at(load.operand(0), block)?;
        let address = self.intern_fixed_address(address, block)?;
        let id = self.symbols.values.intern(Origin::Load { address, class, is_swapped });
        if block != self.region.exit && self.restart.guarded.contains(&id) {
            return Err(NOT_AFFINE);
        }
        let location = self.symbols.values.invariant_loads.entry(id).or_default();
        if block != self.region.exit {
            self.cache.loads_by_location.entry(id).or_default().push((load, block));
        } else if !location.earlier.contains(&load) {
            location.earlier.push(load);
        }
        Ok(id)
    }

    fn intern_computation(&mut self, value: Value<'ir>, levels: usize) -> Result<ValueId> {
        let (instruction, opcode) = value.instruction().zip(value.opcode()).ok_or(NOT_AFFINE)?;
        let is_safe = match opcode {
            LlvmOpcode::GetElementPtr | LlvmOpcode::ExtractValue | LlvmOpcode::ExtractElement => {
                false
            }
            LlvmOpcode::Call => elementwise_intrinsic(value).is_some(),
            _ => classify_instruction(self.region.function, value) == Ok(InstructionKind::Pure),
        };
        if !is_safe
            || value.operands().chain([value]).any(|part| part.type_class() == TypeClass::Other)
        {
            return Err(NOT_AFFINE);
        }
        let operands = value
            .operands()
            .map(|operand| self.intern_invariant(operand, levels))
            .collect::<Result<Vec<_>>>()?;
        let what = format!(
            "{:?}",
            (opcode, instruction.get_icmp_predicate(), instruction.get_fcmp_predicate())
        );
        let template = *self
            .restart
            .operations
            .entry((what, value.type_class(), operands.clone()))
            .or_insert(value);
        Ok(self.symbols.values.intern(Origin::Computed { template, operands }))
    }

    /// Whether a value may depend on memory that the region seems to write.
    pub fn may_be_overwritten(&self, id: ValueId) -> bool {
        let is_stored = |pointer| self.region.stored_objects.contains(&strip_geps(pointer));
        self.symbols.values.transitive_inputs([id]).iter().any(|input| {
            let loads = self.cache.loads_by_location.get(input).into_iter().flatten();
            loads.take(1).any(|(load, _)| is_stored(load.operand(0)))
        })
    }
}
