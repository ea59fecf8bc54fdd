//! Blocks that a loop allocates and releases. One block of the fast version's stands for them all.
//!
//! That is right because an address that outlives its iteration has no closed form: it would have
//! to be an instruction, and then the region is rejected.

use inkwell::values::BasicValueEnum;
use isl_sys::Set;

use super::ScalarEvolution;
use super::evaluate::NOT_AFFINE;
use crate::diagnostics::Result;
use crate::frontend::assumptions::{AssumptionKind, Predicate};
use crate::frontend::detection::InstructionKind;
use crate::frontend::domains::Incoming;
use crate::frontend::mapping::Origin;
use crate::frontend::region::strip_geps;
use crate::frontend::symbols::symbolic::{Base, SymbolicValue};
use crate::llvm::{BlockId, Value};

pub fn is_null(value: Value) -> bool {
    matches!(value.basic(), BasicValueEnum::PointerValue(pointer) if pointer.is_null())
}

impl<'ir> ScalarEvolution<'_, '_, 'ir> {
    pub(super) fn evaluate_allocation(&mut self, call: Value<'ir>) -> SymbolicValue {
        SymbolicValue::pointer(Base::Fixed(self.symbols.values.intern(Origin::Scratch(call))))
    }

    pub fn is_scratch(&self, address: &SymbolicValue) -> bool {
        matches!(address.base, Some(Base::Fixed(id)) if self.symbols.values.is_scratch(id))
    }

    /// What a PHI receives, without the null that stands for an empty scratch block. No block is
    /// assumed to be empty.
    pub(super) fn remove_null_allocations(
        &mut self,
        incoming: Vec<Incoming<'ir>>,
        block: BlockId,
    ) -> Result<Vec<Incoming<'ir>>> {
        let is_block = |(value, _): &Incoming<'ir>| {
            self.region.defining_block(strip_geps(*value)).is_some()
                && self.region.classify(strip_geps(*value)) == Ok(InstructionKind::Allocate)
        };
        if !incoming.iter().any(is_block) {
            return Ok(incoming);
        }
        let (empty, rest): (Vec<_>, _) =
            incoming.into_iter().partition(|(value, _)| is_null(*value));
        for (_, from) in empty {
            let domain = self.domains.edges.get(&(from, block)).ok_or(NOT_AFFINE)?.domain;
            let never = Predicate::Within(Set::empty(self.domains.sets[domain].get_space()));
            self.assumptions.add_assumption(Some(domain), from, never, AssumptionKind::ErrorPath);
        }
        Ok(rest)
    }
}
