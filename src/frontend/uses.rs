//! Decides which instructions need instructions, and which values any statement can recompute.

use std::collections::{BTreeSet, HashMap, HashSet};

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::detection::InstructionKind;
use super::model::PartialModel;
use super::operations::operation;
use super::scalar_evolution::evaluate::ok_unless_fatal;
use super::scalar_evolution::index_operands::IndexedAddress;
use super::style::{Liveness, ScalarStyle};
use super::symbols::polynomial::Variable;
use super::symbols::symbolic::{Assumption, SymbolicValue};
use crate::diagnostics::Result;
use crate::ir::{Operation, ValueId};
use crate::llvm::{BlockId, TypeClass, Value, phis};

/// The longest chain of instructions that is recomputed.
const MAX_CHAIN: usize = 64;

/// How values get from their definitions to their users.
#[derive(Default)]
pub struct ValueUses<'ir> {
    /// The invariants that the domains and the checks use, and so are available in every statement.
    pub hoisted_loads: BTreeSet<ValueId>,
    /// The instructions with users after the region.
    pub escaping: Vec<Value<'ir>>,
    /// The length of the chain that recomputes each value, if there is one.
    pub recomputable: HashMap<Value<'ir>, Option<usize>>,
    /// The instructions that belong to a statement.
    pub needed: HashSet<Value<'ir>>,
    /// The needed loads whose subscripts are not affine.
    pub indexed_loads: HashMap<Value<'ir>, IndexedAddress<'ir>>,
}

impl<'ir> ValueUses<'ir> {
    /// The hoisted load that a value equals.
    pub fn find_hoisted_load(
        &self,
        model: &PartialModel<'_, 'ir>,
        value: Value<'ir>,
    ) -> Option<ValueId> {
        model.cache.invariants.get(&value).copied().filter(|id| self.hoisted_loads.contains(id))
    }

    /// An integer as a polynomial in values that are available in every statement.
    pub fn find_closed_form(
        &self,
        model: &mut PartialModel<'_, 'ir>,
        value: Value<'ir>,
        block: BlockId,
    ) -> Result<Option<SymbolicValue>> {
        let Some(form) = ok_unless_fatal(model.evaluator().evaluate_at(value, block))? else {
            return Ok(None);
        };
        let params = form.assumptions.iter().filter_map(|assumption| {
            if let Assumption::Invariant(id) = assumption { Some(*id) } else { None }
        });
        let params = params.chain(form.atoms().filter_map(|variable| {
            if let Variable::Param(id) = variable { Some(id) } else { None }
        }));
        let is_at_hand = |id: &ValueId| self.hoisted_loads.contains(id) || !model.is_loaded(*id);
        let inputs = model.symbols.values.transitive_inputs(params);
        Ok((form.base.is_none() && inputs.iter().all(is_at_hand)).then_some(form))
    }

    /// Whether a value depends on iterators and invariants alone, so that it needs no scalar.
    pub fn is_recomputable(
        &mut self,
        model: &mut PartialModel<'_, 'ir>,
        value: Value<'ir>,
    ) -> Result<bool> {
        Ok(self.compute_chain_length(model, value, 0)?.is_some())
    }

    /// The longest chain of instructions that recomputes a value, which `users` others follow.
    fn compute_chain_length(
        &mut self,
        model: &mut PartialModel<'_, 'ir>,
        value: Value<'ir>,
        users: usize,
    ) -> Result<Option<usize>> {
        let region = model.region;
        let value = model.fold_trivial_phis(value);
        let Some(block) =
            region.defining_block(value).filter(|_| self.find_hoisted_load(model, value).is_none())
        else {
            return Ok(Some(0));
        };
        if let Some(known) = self.recomputable.get(&value) {
            return Ok(*known);
        }
        let is_eager = model.style.scalars == ScalarStyle::Folded;
        let is_integer = matches!(value.type_class(), TypeClass::Int(_));
        let is_simple = match operation(value) {
            _ if value.is(LlvmOpcode::Phi) => {
                let is_counter = region.cfg[block].loop_info.is_some();
                // Swapped values are only assumed to be equal, which is too much to ask of data.
                let is_swapped = is_counter
                    && model.evaluator().find_swap_source(value, block).is_some_and(|other| {
                        model.evaluator().find_swap_source(other, block).is_some()
                            || other.is(LlvmOpcode::Load)
                    });
                let found = is_integer
                    && !is_swapped
                    && (is_counter || is_eager)
                    && self.find_closed_form(model, value, block)?.is_some();
                self.recomputable.insert(value, found.then_some(0));
                return Ok(found.then_some(0));
            }
            _ if users > MAX_CHAIN => false,
            None => value.is(LlvmOpcode::GetElementPtr),
            Some(Operation::FloatCompare(_)) => false,
            Some(Operation::IntCompare(_) | Operation::Select | Operation::Freeze) => {
                is_integer && is_eager
            }
            Some(other) => {
                is_integer && (other.is_speculatable() || value.operand(1).integer() > Some(0))
            }
        };
        let mut found = is_simple.then_some(1);
        for operand in value.operands() {
            let Some(longest) = found else { break };
            let length = self.compute_chain_length(model, operand, users + 1)?;
            found =
                length.map(|length| longest.max(length + 1)).filter(|length| *length <= MAX_CHAIN);
        }
        self.recomputable.insert(value, found);
        Ok(found)
    }

    /// Finds the instructions that stores, branches on data and the code after the region depend
    /// on.
    pub fn mark_needed(&mut self, model: &mut PartialModel<'_, 'ir>) -> Result<()> {
        let region = model.region;
        let cfg = region.cfg;
        let mut pending = self.escaping.clone();
        for phi in phis(cfg[region.exit].ir) {
            pending.extend(
                model.domains.incoming(phi, region.exit).into_iter().map(|(value, _)| value),
            );
        }
        let on_data = model.domains.edges.iter().filter(|(_, edge)| edge.is_data_dependent);
        pending.extend(on_data.map(|((from, _), _)| cfg[*from].terminator.operand(0)));
        for (_, instruction) in model.domains.live_instructions() {
            pending.extend(
                match region.classify(instruction)? {
                    InstructionKind::Pure | InstructionKind::Load => {
                        model.style.liveness == Liveness::AllInstructions
                            && instruction.type_class() != TypeClass::Pointer
                    }
                    InstructionKind::Ignored
                    | InstructionKind::Lifetime
                    | InstructionKind::StackScope
                    | InstructionKind::Allocate
                    | InstructionKind::Free => false,
                    _ => true,
                }
                .then_some(instruction),
            );
        }
        while let Some(value) = pending.pop() {
            let value = model.fold_trivial_phis(value);
            if self.is_recomputable(model, value)? || !self.needed.insert(value) {
                continue;
            }
            match (region.classify(value)?, region.defining_block(value)) {
                (InstructionKind::Pure, Some(block)) if value.is(LlvmOpcode::Phi) => {
                    pending.extend(
                        model.domains.incoming(value, block).into_iter().map(|(value, _)| value),
                    );
                }
                (
                    InstructionKind::Pure
                    | InstructionKind::CallWithErrno(_)
                    | InstructionKind::CallWithoutWillReturn,
                    _,
                ) => pending.extend(value.operands()),
                (InstructionKind::Load, Some(block))
                    if model.restart.indexed_loads.contains(&value) =>
                {
                    let address =
                        model.evaluator().evaluate_indexed_address(value.operand(0), block)?;
                    pending.extend(&address.operands);
                    self.indexed_loads.insert(value, address);
                }
                (InstructionKind::Load, _) => {
                    pending.extend(model.evaluator().find_select_conditions(value.operand(0)))
                }
                (InstructionKind::Store, _) => pending.extend(
                    model
                        .evaluator()
                        .find_select_conditions(value.operand(1))
                        .into_iter()
                        .chain([value.operand(0)]),
                ),
                (InstructionKind::SqrtWithErrno, _) => pending.push(value.operand(0)),
                (InstructionKind::MemSet, _) => pending.push(value.operand(1)),
                _ => {}
            }
        }
        Ok(())
    }
}
