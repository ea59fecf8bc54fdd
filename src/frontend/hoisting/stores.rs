//! Finds the stores that may change a hoisted location before a hoisted load depends on it.

use std::collections::{BTreeMap, BTreeSet};

use super::LoadHoister;
use super::order::Site;
use super::preconditions::{HoistingContext, Predecessors};
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::domains::DomainId;
use crate::frontend::mapping::{Precondition, StoreRange, SubscriptRange};
use crate::ir::{ArrayId, Expr, Storage};

/// Bounds the size of the code that checks [`Precondition::Unchanged`].
const MAX_CHECKED_PAIRS: usize = 1024;

impl LoadHoister<'_, '_, '_> {
    /// Requires that no store changes a hoisted location before the program reads it on the
    /// way to `load`.
    pub(super) fn require_unchanged(
        &mut self,
        context: &mut HoistingContext,
        predecessors: &Predecessors,
        load: &Site,
    ) -> Result<Vec<Precondition>> {
        let mut arrays: BTreeMap<ArrayId, (BTreeSet<_>, Vec<_>)> = BTreeMap::new();
        for index in 0..context.store_sites.len() {
            let store = context.store_sites[index];
            let Some(prefix) = self.find_prefix(context, &store, load)? else { continue };
            let array = self.memory.stores[index].array;
            let mut exposed = Vec::new();
            for (location, sites) in &predecessors.loads {
                let is_known =
                    arrays.get(&array).is_some_and(|(known, _)| known.contains(location));
                if is_known && !exposed.is_empty() {
                    continue;
                }
                for site in sites {
                    if context.order.may_precede(&self.model.domains.sets, &store, site, load)? {
                        exposed.push(*location);
                        break;
                    }
                }
            }
            if !exposed.is_empty() {
                context.checked_pairs.extend(exposed.iter().map(|location| (array, *location)));
                RejectReason::check_limit(
                    "pairs of an array and a bound or pointer that is loaded after a store to it",
                    context.checked_pairs.len(),
                    MAX_CHECKED_PAIRS,
                )?;
                let (locations, stores) = arrays.entry(array).or_default();
                locations.extend(exposed);
                stores.push((index, prefix));
            }
        }
        let mut preconditions = Vec::new();
        for (array, (locations, stores)) in arrays {
            let base = self.memory.footprints[&array].base;
            if self.model.symbols.values.is_scratch(base) {
                continue;
            }
            let (is_executed, extents) =
                self.compute_store_extents(predecessors, array, &stores)?;
            let strides = self.memory.arrays[array].dimensions.iter().map(|d| d.stride.clone());
            let strides: Vec<_> = strides.collect();
            let rows = locations.iter().filter_map(|location| context.row_ranges.get(location));
            let exprs: Vec<_> =
                rows.flat_map(|rows| [&rows.low, &rows.high]).chain(&strides).collect();
            if predecessors.unvalidated.contains(&base)
                || !exprs.iter().all(|expr| self.is_available(predecessors, expr))
            {
                return Err(RejectReason::GuardedLoad);
            }
            let locations = locations.into_iter().collect();
            let stores = StoreRange { array, base, strides, is_executed, extents };
            preconditions.push(Precondition::Unchanged { locations, stores });
        }
        Ok(preconditions)
    }

    /// The extents of `stores`, each an index into `MemoryModel::stores` with a part of its domain,
    /// and the condition under which they may be used.
    fn compute_store_extents(
        &mut self,
        predecessors: &Predecessors,
        array: ArrayId,
        stores: &[(usize, DomainId)],
    ) -> Result<(Expr, Vec<SubscriptRange>)> {
        let has_row_table = matches!(self.memory.arrays[array].storage, Storage::Rows { .. });
        let (mut is_executed, mut extents) = (Expr::TRUE, Vec::new());
        for (dimension, whole) in self.memory.footprints[&array].extents.clone().iter().enumerate()
        {
            let uses = stores.iter().map(|&(index, domain)| {
                (domain, self.memory.stores[index].subscripts[dimension].clone())
            });
            let uses: Vec<_> = uses.collect();
            let is_available = |this: &Self, range: &SubscriptRange| {
                [&range.low, &range.high].iter().all(|bound| this.is_available(predecessors, bound))
            };
            extents.push(if has_row_table && dimension == 0 {
                // The check loads these table entries, so the program must have loaded them too.
                if stores.iter().any(|(index, _)| !self.memory.stores[*index].is_unconditional) {
                    return Err(RejectReason::GuardedLoad);
                }
                let rows;
                (is_executed, rows) = self.compute_row_range(predecessors, &uses)?;
                rows
            } else if is_available(self, whole) {
                // The final overlap check evaluates the same expressions.
                whole.clone()
            } else {
                let range = self.model.solver().compute_range(&uses)?;
                let range = self.model.solver().build_subscript_range(&range)?;
                Some(range)
                    .filter(|range| is_available(self, range))
                    .ok_or(RejectReason::GuardedLoad)?
            });
        }
        Ok((is_executed, extents))
    }
}
