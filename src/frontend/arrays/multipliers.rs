//! Specializes a strided window whose result is replicated, as in
//! `out[c * multiplier + m] = filter(in[c], m)`, for `multiplier == 1`.
//!
//! Only then are both arrays contiguous along `c`.

use super::references::{AccessCollector, Reference};
use crate::frontend::Specialization;
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::ir::ValueId;

impl AccessCollector<'_, '_, '_> {
    /// Requests a restart if it finds a multiplier. Applies only to regions that are specialized
    /// for a stride, which have a general version to fall back on.
    pub(super) fn specialize_multipliers(&mut self) {
        if self.model.restart.specialization.next.is_none() {
            return;
        }
        let (stores, loads): (Vec<_>, Vec<_>) =
            self.memory.references.iter().partition(|reference| reference.site.is_write);
        for store in stores {
            let Some((outer, inner, multiplier)) = find_replicated_dimension(store) else {
                continue;
            };
            let is_replicated = |load: &&Reference| {
                self.region.loops(load.block).starts_with(self.region.loops(store.block))
                    && find_unit_stride_iterator(load) == Some(outer)
                    && load.offset.variables().all(|variable| variable != inner)
            };
            if loads.iter().any(is_replicated) {
                self.model.evaluator().assume_constant(multiplier, 1, Specialization::General);
            }
        }
    }
}

/// The iterator that steps by one element, if there is exactly one.
fn find_unit_stride_iterator(reference: &Reference) -> Option<Variable> {
    let element = Polynomial::from(i128::from(reference.ty.bytes()));
    let mut steps = reference.offset.coefficients()?;
    steps.retain(|_, step| *step == element);
    steps.keys().next().copied().filter(|_| steps.len() == 1)
}

/// `c`, `m` and `multiplier`, if the innermost subscript is `c * multiplier + m`.
fn find_replicated_dimension(store: &Reference) -> Option<(Variable, Variable, ValueId)> {
    let inner @ Variable::Iterator(depth) = find_unit_stride_iterator(store)? else { return None };
    let outer = Variable::Iterator(depth.checked_sub(1)?);
    let (multiplier, bytes) = store.offset.coefficients()?.get(&outer)?.as_scaled_param()?;
    (bytes == store.ty.bytes().into()).then_some((outer, inner, multiplier))
}
