//! PHIs that only ever hold one location's content, as LLVM leaves when stores may alias the
//! location.
//!
//! Where LLVM knows the content, it puts a constant in its place: 0 on the edge that skips an empty
//! loop, and 1 for any other value in a PHI that is only compared with 0.

use std::collections::{BTreeSet, HashSet};

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::ScalarEvolution;
use super::evaluate::NOT_AFFINE;
use super::invariants::MAX_LEVELS;
use crate::diagnostics::Result;
use crate::frontend::symbols::symbolic::{Assumption, Assumptions};
use crate::ir::ValueId;
use crate::llvm::Value;

const MAX_PHIS: usize = 32;

impl<'ir> ScalarEvolution<'_, '_, 'ir> {
    /// The location whose content a PHI holds, unless it holds a constant that `is_excused`.
    pub(super) fn intern_reloaded_phi(
        &mut self,
        phi: Value<'ir>,
        levels: usize,
        is_excused: fn(i64) -> bool,
    ) -> Result<ValueId> {
        let (mut pending, mut seen, mut leaves) = (vec![phi], HashSet::new(), Vec::new());
        while let Some(value) = pending.pop() {
            match self.region.defining_block(value) {
                _ if !seen.insert(value) || value.integer().is_some_and(is_excused) => {}
                Some(block) if value.is(LlvmOpcode::Phi) && seen.len() < MAX_PHIS => {
                    let incoming = self.domains.incoming(value, block).into_iter();
                    pending.extend(
                        incoming
                            .map(|(value, from)| self.region.unfold_constant(value, from, block)),
                    );
                    if block == self.region.entry {
                        pending.push(self.region.find_entering_value(value).ok_or(NOT_AFFINE)?);
                    }
                }
                _ if value.is(LlvmOpcode::Load) || value.is(LlvmOpcode::Phi) => leaves.push(value),
                _ => return Err(NOT_AFFINE),
            }
        }
        let (loads, merged): (Vec<_>, Vec<_>) =
            leaves.into_iter().partition(|leaf| leaf.is(LlvmOpcode::Load));
        let ids = loads
            .iter()
            .map(|load| self.intern_invariant(*load, levels))
            .collect::<Result<BTreeSet<_>>>()?;
        let id = ids
            .first()
            .copied()
            .filter(|id| ids.len() == 1 && self.symbols.values.invariant_loads.contains_key(id))
            .ok_or(NOT_AFFINE)?;
        // A PHI before the region that merges such loads is checked like an earlier load.
        for earlier in merged {
            let is_of_loads = earlier
                .operands()
                .all(|value| value.is(LlvmOpcode::Load) || value.is(LlvmOpcode::Phi));
            if self.region.defining_block(earlier).is_some() || !is_of_loads {
                return Err(NOT_AFFINE);
            }
            self.symbols.values.invariant_loads.entry(id).or_default().earlier.push(earlier);
        }
        Ok(id)
    }

    /// What ensures that a PHI is not zero, if it holds a location's content or a positive
    /// constant.
    pub(super) fn assume_not_zero(&mut self, phi: Value<'ir>) -> Result<Assumptions> {
        if !phi.is(LlvmOpcode::Phi) || self.region.defining_block(phi).is_none() {
            return Err(NOT_AFFINE);
        }
        let location = self.intern_reloaded_phi(phi, MAX_LEVELS, |constant| constant > 0)?;
        let mut size = self.symbolize_invariant(location)?;
        size.assumptions.insert(Assumption::NonNegative(size.poly - 1));
        Ok(size.assumptions)
    }
}
