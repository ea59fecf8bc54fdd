//! Addresses that are chosen at run time, as in `load (c ? &a[i] : &b[j])`.
//!
//! LLVM makes them by merging the accesses of two branches. Each alternative becomes a predicated
//! access.

use std::collections::HashSet;

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::ScalarEvolution;
use super::evaluate::{NOT_AFFINE, is_fatal};
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::region::strip_geps;
use crate::frontend::symbols::symbolic::{Base, SymbolicValue};
use crate::llvm::{BlockId, Value};

/// The maximum number of choices on the way to one address.
const MAX_LEVELS: usize = 3;

const MAX_ALTERNATIVES: usize = 8;

/// How many of the instructions behind an address are searched.
const MAX_INPUTS: usize = 32;

#[derive(Clone, Copy, Debug)]
pub enum SelectCondition<'ir> {
    /// The condition of a `select`, and the value that it has.
    Select(Value<'ir>, bool),
    /// The edge by which a PHI is reached.
    Edge(BlockId, BlockId),
}

/// An address, and the choices that lead to it.
pub type AddressAlternative<'ir> = (Vec<SelectCondition<'ir>>, SymbolicValue);

impl<'ir> ScalarEvolution<'_, '_, 'ir> {
    /// The `select`s and merging PHIs that a pointer is computed from, nearest first.
    fn find_address_selects(&self, pointer: Value<'ir>) -> Vec<Value<'ir>> {
        let (mut seen, mut selects) = (vec![pointer], Vec::new());
        for index in 0..MAX_INPUTS {
            let Some(&value) = seen.get(index) else { break };
            let options = self.list_alternatives(value);
            let inputs: Vec<_> = match self.cache.decided.get(&value) {
                Some(option) => vec![*option],
                None if !options.is_empty() => {
                    selects.push(value);
                    options.into_iter().map(|(_, option)| option).collect()
                }
                None if value.is(LlvmOpcode::Phi) || value.is(LlvmOpcode::Load) => Vec::new(),
                None => value.operands().collect(),
            };
            for input in inputs {
                if self.region.defining_block(input).is_some() && !seen.contains(&input) {
                    seen.push(input);
                }
            }
        }
        selects
    }

    fn list_alternatives(&self, select: Value<'ir>) -> Vec<(SelectCondition<'ir>, Value<'ir>)> {
        match self.region.defining_block(select) {
            Some(_) if select.is(LlvmOpcode::Select) => {
                let option = |truth, index| {
                    (SelectCondition::Select(select.operand(0), truth), select.operand(index))
                };
                vec![option(true, 1), option(false, 2)]
            }
            Some(block)
                if self.region.cfg[block].loop_info.is_none() && block != self.region.entry =>
            {
                let incoming = self.domains.incoming(select, block).into_iter();
                incoming.map(|(value, from)| (SelectCondition::Edge(from, block), value)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The conditions that may decide an address.
    pub fn find_select_conditions(&self, pointer: Value<'ir>) -> Vec<Value<'ir>> {
        let selects = self
            .find_address_selects(pointer)
            .into_iter()
            .filter(|select| select.is(LlvmOpcode::Select));
        selects.map(|select| select.operand(0)).collect()
    }

    pub fn find_address_alternatives(
        &mut self,
        pointer: Value<'ir>,
        block: BlockId,
    ) -> Result<Vec<AddressAlternative<'ir>>> {
        let error = match self.evaluate_at(pointer, block) {
            // The checks load every row that may be touched, which the program might not do.
            Ok(SymbolicValue {
                base: Some(Base::Row { .. } | Base::Periodic { row: Some(_), .. }),
                ..
            }) if self.has_selected_row(block) => RejectReason::GuardedLoad,
            Ok(address) => return Ok(vec![(Vec::new(), address)]),
            Err(error) => error,
        };
        // The choice must have been made in the iterations that are still running.
        let is_current = |select: &Value<'ir>| {
            self.region.defining_block(*select).is_some_and(|defining_block| {
                self.region.loops(block).starts_with(self.region.loops(defining_block))
            })
        };
        let select = self
            .find_address_selects(pointer)
            .into_iter()
            .find(|select| !self.cache.known.contains_key(select))
            .filter(is_current);
        let may_choose =
            self.region.options.allow_nonaffine_branches && self.cache.decided.len() < MAX_LEVELS;
        let Some(select) = select.filter(|_| may_choose && !is_fatal(&error)) else {
            return Err(error);
        };
        let mut alternatives = Vec::new();
        for (choice, option) in self.list_alternatives(select) {
            let checkpoint = self.cache.checkpoint();
            let failed = std::mem::take(&mut self.cache.failed);
            self.cache.decided.insert(select, option);
            let found = self.find_address_alternatives(pointer, block);
            self.cache.decided.remove(&select);
            self.cache.roll_back(checkpoint, |_| true);
            self.cache.failed = failed;
            alternatives.extend(
                found?
                    .into_iter()
                    .map(|(choices, address)| ([choices, vec![choice]].concat(), address)),
            );
        }
        RejectReason::check_limit(
            "places that one access may go to",
            alternatives.len(),
            MAX_ALTERNATIVES,
        )
        .map(|()| alternatives)
    }

    /// Fails if `value` depends on a decided `select`, other than through `excluded`. A decision
    /// holds for one execution of one access, so no hoisted load or recurrence may rely on it.
    pub(super) fn require_undecided(
        &self,
        value: Value<'ir>,
        excluded: Option<Value<'ir>>,
    ) -> Result<()> {
        if self.cache.decided.is_empty() {
            return Ok(());
        }
        let (mut pending, mut visited) = (vec![value], HashSet::<_>::from_iter(excluded));
        while let Some(value) = pending.pop() {
            if self.cache.decided.contains_key(&value) {
                return Err(NOT_AFFINE);
            }
            if self.region.defining_block(value).is_some() && visited.insert(value) {
                pending.extend(value.operands());
            }
        }
        Ok(())
    }

    fn has_selected_row(&self, block: BlockId) -> bool {
        let is_skipped = |option: &Value<'ir>| {
            self.region
                .defining_block(strip_geps(*option))
                .is_some_and(|defining_block| !self.region.cfg.dominates(defining_block, block))
        };
        self.cache.decided.values().any(is_skipped)
    }
}
