//! Loads that execute before the region, in the run-time checks.
//!
//! A hoisted load is safe if its address is dereferenceable, or if the program would execute it
//! too. The second follows by induction on the execution up to the load's first instance, its
//! *prefix*. The model describes the prefix correctly if
//!
//! - each hoisted value that the prefix reads has been loaded and validated,
//! - each assumption that the prefix or the address relies on holds, and
//! - no store of the prefix changes a hoisted location before the prefix reads it.
//!
//! These are the load's preconditions. For example, in
//!
//! ```c
//! for (i = 0; i < n; i++) best[i] = ...;
//! for (i = 0; i < n; i++) use(templates[*index][i]);
//! ```
//!
//! `templates[*index]` is loaded after a branch on `n > 0`, the load of `*index`, and a branch on
//! whether `best[0..n]` contains `*index`.

mod data_loads;
mod order;
mod preconditions;
mod stores;
mod verifier;

pub use data_loads::hoist_data_loads;

use super::arrays::MemoryModel;
use super::assumptions::AssumptionKind;
use super::mapping::{Origin, SubscriptRange};
use super::model::PartialModel;
use super::region::RegionInfo;
use crate::diagnostics::{RejectReason, Result};
use crate::ir::ValueId;
use crate::llvm::{BlockId, TypeClass, Value};

/// A hoisted load whose preconditions are not yet known.
pub struct PendingLoad<'ir> {
    value: ValueId,
    /// A block in which the program executes the load. `None` if the address is dereferenceable.
    block: Option<BlockId>,
    /// The load in `block`. `None` for an entry of a row table.
    instruction: Option<Value<'ir>>,
    rows: Option<SubscriptRange>,
}

/// Decides which loads are hoisted, in which order, and under which preconditions.
pub struct LoadHoister<'m, 'a, 'ir> {
    region: &'a RegionInfo<'a, 'ir>,
    model: &'m mut PartialModel<'a, 'ir>,
    memory: &'m MemoryModel<'ir>,
}

impl<'m, 'a, 'ir> LoadHoister<'m, 'a, 'ir> {
    pub fn new(model: &'m mut PartialModel<'a, 'ir>, memory: &'m MemoryModel<'ir>) -> Self {
        Self { region: model.region, model, memory }
    }

    /// The loads among these values, which the region is assumed to do.
    pub fn collect_hoisted_loads(&mut self, values: &[ValueId]) -> Result<Vec<PendingLoad<'ir>>> {
        let mut loads = Vec::new();
        for &value in values {
            let mut rows = None;
            let block = if let Origin::RowLength(_) = self.model.symbols.values.origin(value) {
                let (uses, blocks): (Vec<_>, Vec<_>) = self
                    .model
                    .assumptions
                    .row_uses
                    .get(&value)
                    .ok_or(RejectReason::GuardedLoad)?
                    .iter()
                    .cloned()
                    .unzip();
                self.model.assumptions.site.0 = blocks[0];
                rows = Some(self.model.solver().compute_loaded_rows(&uses, &uses)?);
                blocks.into_iter().min()
            } else if let Some(load) = self
                .model
                .symbols
                .values
                .invariant_loads
                .get(&value)
                .and_then(|location| location.inside)
            {
                let block = self.model.find_first_load(value).map(|(_, block)| block).or(self
                    .model
                    .cache
                    .single_rows
                    .get(&value)
                    .copied());
                if self.is_dereferenceable(value, load) {
                    None
                } else {
                    Some(block.ok_or(RejectReason::GuardedLoad)?)
                }
            } else {
                continue;
            };
            if let Some(block) = block {
                if self
                    .model
                    .domains
                    .blocks
                    .get(&block)
                    .is_none_or(|reached| reached.guard.is_some())
                {
                    self.model.restart.is_requested |= self.model.symbols.values.class(value)
                        != TypeClass::Pointer
                        && self.model.restart.guarded.insert(value);
                    return Err(RejectReason::GuardedLoad);
                }
                self.model.assumptions.site = (block, AssumptionKind::Loaded);
                let skipped = self
                    .model
                    .assumptions
                    .valid_params
                    .clone()
                    .subtract(self.model.domains.domain(block).clone().params());
                self.model.solver().assume_empty(skipped)?;
            }
            let instruction = self.model.find_first_load(value).map(|(load, _)| load);
            loads.push(PendingLoad { value, block, instruction, rows });
        }
        Ok(loads)
    }

    fn is_dereferenceable(&self, location: ValueId, load: Value<'ir>) -> bool {
        let function = self.region.function;
        let reach = || {
            let (base, offset) = self.model.symbols.find_load_address(location)?;
            let Origin::Ir(pointer) = self.model.symbols.values.origin(base) else { return None };
            Some((
                *pointer,
                u64::try_from(offset.as_constant()?).ok()? + u64::from(function.size_of(load)?),
            ))
        };
        reach().is_some_and(|(pointer, bytes)| {
            function.is_dereferenceable(pointer, bytes, self.region.cfg[self.region.entry].ir)
        })
    }
}
