//! What the delinearizer may assume about Fortran's array descriptors.
//!
//! flang uses the layout of `CFI_cdesc_t` in `ISO_Fortran_binding.h`: a header, then a lower bound,
//! an extent and a byte stride for each dimension. Every assumption here is checked at run time.

use std::collections::BTreeSet;

use crate::frontend::model::{PartialModel, RestartState};
use crate::frontend::symbols::polynomial::Polynomial;
use crate::frontend::symbols::table::SymbolTable;
use crate::ir::ValueId;

/// The offset of the first dimension's stride in a descriptor.
const FIRST_STRIDE_OFFSET: i128 = 40;
/// The size of the fields of one dimension.
const DIMENSION_BYTES: i128 = 24;

/// The constant offset, within its object, that `id` was loaded from.
fn find_field_offset(symbols: &SymbolTable, id: ValueId) -> Option<i128> {
    symbols.find_load_address(id)?.1.as_constant()
}

/// The dimension, from 0, whose stride field `stride` appears to be loaded from.
pub fn find_descriptor_dimension(symbols: &SymbolTable, stride: &Polynomial) -> Option<i128> {
    let offset = find_field_offset(symbols, stride.as_scaled_param()?.0)? - FIRST_STRIDE_OFFSET;
    (offset >= 0 && offset % DIMENSION_BYTES == 0).then_some(offset / DIMENSION_BYTES)
}

/// If one of `strides` is that of a descriptor's first dimension, assumes it is `element_bytes`.
pub fn assume_contiguous<'s>(
    model: &mut PartialModel,
    mut strides: impl Iterator<Item = &'s Polynomial>,
    element_bytes: i128,
) {
    let first = strides.find(|stride| find_descriptor_dimension(&model.symbols, stride) == Some(0));
    if let Some((id, 1)) = first.and_then(Polynomial::as_scaled_param) {
        let bytes = i64::try_from(element_bytes).unwrap_or(1);
        model.restart.is_requested |= model.restart.fixed.insert(id, bytes).is_none();
    }
}

/// The lower bounds that subscripts subtract.
#[derive(Default)]
pub struct LowerBounds {
    /// Bounds that only some subscripts of one dimension subtract.
    partially_used: BTreeSet<ValueId>,
    /// The first values of the subscripts that subtract a bound.
    first_indices: BTreeSet<i128>,
}

impl LowerBounds {
    /// Records the lower bounds among `terms`, the invariant parts of one dimension's `subscripts`.
    /// Returns whether there is one.
    pub fn record(
        &mut self,
        symbols: &SymbolTable,
        subscripts: &[&Polynomial],
        terms: &[Polynomial],
    ) -> bool {
        let (is_shared, mut has_bound) = (terms.iter().all(|term| *term == terms[0]), false);
        for (subscript, term) in subscripts.iter().zip(terms) {
            if let Some((bound, -1)) = term.as_scaled_param()
                && find_field_offset(symbols, bound).is_some()
            {
                has_bound = true;
                self.partially_used.extend((!is_shared).then_some(bound));
                if subscript.params().count() == 1 {
                    self.first_indices.insert(subscript.constant_term());
                }
            }
        }
        has_bound
    }

    /// A whole-array statement uses no lower bound. To relate it to subscripts that do, assumes
    /// that the bound is 1, or the minimum index in the region if that is less.
    pub fn assume_defaults(&self, restart: &mut RestartState) {
        let min_index = self.first_indices.first().and_then(|index| i64::try_from(*index).ok());
        for bound in &self.partially_used {
            restart.is_requested |=
                restart.fixed.insert(*bound, min_index.unwrap_or(1).min(1)).is_none();
        }
    }
}
