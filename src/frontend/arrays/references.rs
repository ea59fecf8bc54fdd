//! Collects the region's loads and stores as offsets from base pointers.

use std::collections::BTreeMap;

use super::MemoryModel;
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::detection::InstructionKind;
use crate::frontend::domains::DomainId;
use crate::frontend::model::PartialModel;
use crate::frontend::region::RegionInfo;
use crate::frontend::scalar_evolution::evaluate::is_fatal;
use crate::frontend::symbols::polynomial::Polynomial;
use crate::frontend::symbols::symbolic::{Assumption, Base, Phase, SymbolicValue};
use crate::frontend::uses::ValueUses;
use crate::ir::{Type, ValueId};
use crate::llvm::{BlockId, Value};

/// The type whose loads and stores are split into three of [`BYTE`].
pub const BYTE_TRIPLE: Type = Type::Int { bits: 24 };
pub const BYTE: Type = Type::Int { bits: 8 };

/// An instruction's read or write, and which of its possible addresses and of its fields is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AccessSite<'ir> {
    pub instruction: Value<'ir>,
    pub is_write: bool,
    pub alternative: usize,
    pub field: usize,
}

/// One read or write of memory.
#[derive(Clone, Debug)]
pub struct Reference<'ir> {
    pub site: AccessSite<'ir>,
    pub base: Base,
    pub offset: Polynomial,
    pub ty: Type,
    pub domain: DomainId,
    pub block: BlockId,
    pub phase: Option<Phase>,
    /// Whether the program loads the row's pointer in all of the domain, whatever the data.
    pub is_unconditional: bool,
}

/// Fills in the references of a [`MemoryModel`].
pub struct AccessCollector<'m, 'a, 'ir> {
    pub region: &'a RegionInfo<'a, 'ir>,
    pub model: &'m mut PartialModel<'a, 'ir>,
    pub uses: &'m ValueUses<'ir>,
    pub memory: &'m mut MemoryModel<'ir>,
}

impl<'ir> AccessCollector<'_, '_, 'ir> {
    pub(super) fn add_address_assumptions(
        &mut self,
        address: SymbolicValue,
        block: BlockId,
    ) -> SymbolicValue {
        let bits = self.region.function.index_bits();
        // On 64 bits, the check of the array's extent shows that no offset wraps.
        let address = if bits < 64 { address.into_signed(bits) } else { address };
        self.model.assumptions.add_assumptions(
            address
                .assumptions
                .iter()
                .filter(|assumption| !matches!(assumption, Assumption::Unguarded(_)))
                .cloned(),
            block,
        );
        address
    }

    pub fn collect_references(&mut self) -> Result<()> {
        for (block, instruction) in self.model.domains.live_instructions() {
            if self.uses.indexed_loads.contains_key(&instruction) {
                self.collect_indexed_load(instruction, block)?;
            } else if self.uses.needed.contains(&instruction)
                && matches!(
                    self.region.classify(instruction)?,
                    InstructionKind::Load | InstructionKind::Store
                )
            {
                self.collect_reference(
                    instruction,
                    block,
                    self.region.classify(instruction)? == InstructionKind::Store,
                )
                .inspect_err(|reason| {
                    self.region.function_info.record_failed_access(instruction, reason)
                })?;
            }
        }
        self.specialize_multipliers();
        if self.model.restart.is_requested {
            return Ok(());
        }
        self.split_references();
        self.delinearize_loops()?;
        for (block, instruction) in self.model.domains.live_instructions() {
            if let effect @ (InstructionKind::MemSet | InstructionKind::MemCopy { .. }) =
                self.region.classify(instruction)?
            {
                self.collect_mem_intrinsic(instruction, block, effect)?;
            }
        }
        self.check_indexed_loads()
    }

    /// Adds one load or store.
    fn collect_reference(
        &mut self,
        instruction: Value<'ir>,
        block: BlockId,
        is_write: bool,
    ) -> Result<()> {
        let (value, pointer) = if is_write {
            (instruction.operand(0), instruction.operand(1))
        } else {
            (instruction, instruction.operand(0))
        };
        let ty = self.model.symbols.convert_type(value)?;
        let alternatives = self.model.evaluator().find_address_alternatives(pointer, block);
        let is_linear = alternatives.as_ref().map_or_else(is_fatal, |alternatives| {
            alternatives.iter().all(|(_, address)| address.poly.coefficients().is_some())
        });
        if !is_linear && !is_write && self.request_indexed_load(instruction, block)? {
            return Ok(());
        }
        if !is_linear {
            // A later step rejects it, unless the subscript can be delinearized.
            self.region.function_info.record_failed_access(instruction, &RejectReason::Subscript);
        }
        for (alternative, (choices, address)) in alternatives?.into_iter().enumerate() {
            let (site, address) = (
                AccessSite { instruction, is_write, alternative, field: 0 },
                self.add_address_assumptions(address, block),
            );
            let domain = self.model.domains.blocks[&block].domain;
            if ty == BYTE_TRIPLE {
                for field in 0..3 {
                    let poly = address.poly.clone() + field as i128;
                    let address = SymbolicValue { poly, ..address.clone() };
                    self.add_reference(AccessSite { field, ..site }, address, BYTE, domain)?;
                }
            } else {
                self.add_reference(site, address, ty, domain)?;
            }
            self.memory.choices.entry(instruction).or_default().push(choices);
        }
        Ok(())
    }

    pub(super) fn add_reference(
        &mut self,
        site: AccessSite<'ir>,
        address: SymbolicValue,
        ty: Type,
        domain: DomainId,
    ) -> Result<()> {
        let (base, block) = address
            .base
            .zip(self.region.defining_block(site.instruction))
            .ok_or(RejectReason::IndirectAddress)?;
        let is_unconditional = address.assumptions.iter().all(|assumption| match assumption {
            Assumption::Unguarded(load) => {
                self.model.domains.blocks.get(load).is_some_and(|load| load.guard.is_none())
            }
            _ => true,
        });
        let whole = Reference {
            site,
            base,
            offset: address.poly,
            ty,
            domain,
            block,
            phase: None,
            is_unconditional,
        };
        let Base::Periodic { depth, bases, row } = &whole.base else {
            self.memory.references.push(whole);
            return Ok(());
        };
        for (residue, pointer) in bases.iter().enumerate() {
            let phase = Phase { depth: *depth, period: bases.len(), residue };
            let (base, shift) = self
                .model
                .symbols
                .offsets
                .get(pointer)
                .cloned()
                .unwrap_or((*pointer, Polynomial::default()));
            let reference = match row {
                // The checks load a table's entries, so they must know in which phases the program
                // does.
                Some(row) => {
                    let domain = self
                        .model
                        .domains
                        .sets
                        .push(phase.restrict(&self.model.domains.sets[domain]));
                    Reference {
                        base: Base::Row { table: base, offset: shift + row },
                        domain,
                        ..whole.clone()
                    }
                }
                None => Reference {
                    base: Base::Fixed(base),
                    offset: shift + &whole.offset,
                    ..whole.clone()
                },
            };
            self.memory.references.push(Reference { phase: Some(phase), ..reference });
        }
        Ok(())
    }
}

/// The pointers or tables that a base may be.
pub fn pointers_of(base: &Base) -> &[ValueId] {
    match base {
        Base::Fixed(item) | Base::Row { table: item, .. } => std::slice::from_ref(item),
        Base::Periodic { bases, .. } => bases,
    }
}

/// Indexes `references` by their bases.
pub fn group_by_base<'r, 'ir>(
    references: impl IntoIterator<Item = &'r Reference<'ir>>,
) -> BTreeMap<&'r Base, Vec<&'r Reference<'ir>>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for reference in references {
        groups.entry(&reference.base).or_default().push(reference);
    }
    groups
}
