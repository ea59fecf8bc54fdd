//! Models `memset`, `memcpy` and `memmove` as loops over array elements.

use super::aggregates::{AggregateFields, MAX_FIELDS};
use super::delinearization::infer_strides;
use super::references::{AccessCollector, AccessSite, Reference, pointers_of};
use super::strides;
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::detection::InstructionKind;
use crate::frontend::domains::DomainId;
use crate::frontend::scalar_evolution::evaluate::is_fatal;
use crate::frontend::symbols::polynomial::{Polynomial, Variable, gcd};
use crate::frontend::symbols::symbolic::{Assumption, SymbolicValue};
use crate::frontend::symbols::table::add_inner_dimensions;
use crate::ir::Type;
use crate::llvm::{BlockId, Value};

/// A `memset`, `memcpy` or `memmove`, as loops over elements.
#[derive(Clone, Copy, Debug)]
pub struct MemIntrinsic {
    pub domain: DomainId,
    pub loops: usize,
    pub element: Type,
}

impl<'ir> AccessCollector<'_, '_, 'ir> {
    /// Adds a block transfer, after all loads and stores, whose elements and shapes it adopts.
    pub(super) fn collect_mem_intrinsic(
        &mut self,
        call: Value<'ir>,
        block: BlockId,
        effect: InstructionKind,
    ) -> Result<()> {
        if self.model.domains.delinearized_loop(block).is_some() {
            return Err(RejectReason::BlockTransfer);
        }
        let is_copy = effect != InstructionKind::MemSet;
        let pointers = call.operands().take(1 + usize::from(is_copy));
        let ends = pointers
            .map(|pointer| {
                self.model
                    .evaluator()
                    .evaluate_at(pointer, block)
                    .map(|end| self.add_address_assumptions(end, block))
            })
            .collect::<Result<Vec<_>>>()?;
        let length = self
            .model
            .evaluator()
            .evaluate_unsigned(call.operand(2), block)
            .map_err(|e| if is_fatal(&e) { e } else { RejectReason::BlockTransfer })?;
        self.model.assumptions.add_assumptions(length.assumptions.clone(), block);

        let is_at = |reference: &Reference, end: &SymbolicValue| {
            end.base
                .as_ref()
                .is_some_and(|base| pointers_of(base).contains(&pointers_of(&reference.base)[0]))
        };
        let peers = |end: &SymbolicValue| {
            self.memory.references.iter().filter(|r| is_at(r, end)).collect::<Vec<_>>()
        };
        let (end, peers) = ends
            .iter()
            .map(|end| (end, peers(end)))
            .find(|(_, peers)| !peers.is_empty())
            .unwrap_or((&ends[0], Vec::new()));
        let element = match peers.iter().map(|peer| peer.ty).min_by_key(|ty| ty.bytes()) {
            Some(ty @ (Type::F32 | Type::F64)) => ty,
            Some(ty) if matches!(ty.bytes(), 1 | 2 | 4 | 8) => Type::Int { bits: 8 * ty.bytes() },
            _ => {
                let bytes = gcd(length.poly.content(), call.alignment(0).min(8).into());
                Type::Int { bits: 8 * u32::try_from(bytes).unwrap_or(1) }
            }
        };
        let offsets: Vec<_> =
            peers.iter().map(|peer| peer.offset.clone()).chain([end.poly.clone()]).collect();
        let users: Vec<_> = peers.iter().map(|peer| peer.block).collect();
        let shape =
            infer_strides(self.model, &offsets.iter().collect::<Vec<_>>(), element.bytes().into())?;
        let elements = self
            .model
            .evaluator()
            .divide_exactly(&length, element.bytes().into())
            .ok_or(RejectReason::BlockTransfer)?;
        let count = elements.poly.as_constant().and_then(|count| usize::try_from(count).ok());
        if let Some(count @ 2..=MAX_FIELDS) = count.filter(|_| self.may_split()) {
            let (domain, first) =
                (self.model.domains.blocks[&block].domain, self.memory.references.len());
            let fields = AggregateFields { ty: element, count };
            self.memory.aggregate_fields.insert(call, fields);
            self.add_mem_intrinsic_references(
                call,
                ends,
                &0.into(),
                MemIntrinsic { domain, loops: 0, element },
            )?;
            for whole in self.memory.references.split_off(first) {
                self.add_field_references(&whole, fields);
            }
            return Ok(());
        }
        let length = elements.poly * i128::from(element.bytes());
        let in_rows = match ends[0].poly.is_invariant() {
            true => self.round_to_rows(&length, &shape, &users)?,
            false => length.clone(),
        };
        // Elements that are fields of larger records would leave gaps.
        let is_gapless =
            shape.last().and_then(Polynomial::as_constant) == Some(element.bytes().into());
        let loops = compute_element_loops(&in_rows, &shape)
            .filter(|_| is_gapless)
            .ok_or(RejectReason::BlockTransfer)?;

        let outer = self.region.depth(block);
        let mut domain =
            add_inner_dimensions(self.model.domains.domain(block), outer + loops.len())?;
        let mut step = Polynomial::default();
        for (depth, (count, stride)) in (outer..).zip(&loops) {
            domain = domain.intersect(self.model.symbols.build_counter_range(
                depth,
                count,
                outer + loops.len(),
            )?);
            self.model.assumptions.add_assumptions([Assumption::NonNegative(count.clone())], block);
            step = step + stride.clone() * Variable::Iterator(depth);
        }
        let may_meet =
            |(a, b)| pointers_of(a).iter().any(|pointer| pointers_of(b).contains(pointer));
        if effect == (InstructionKind::MemCopy { may_overlap: true })
            && ends[0].base.as_ref().zip(ends[1].base.as_ref()).is_some_and(may_meet)
        {
            let ahead = ends[0].poly.clone() - &ends[1].poly;
            match ahead.terms().map(|(_, coefficient)| coefficient > 0).reduce(|a, b| a && b) {
                _ if ends[0].base != ends[1].base => return Err(RejectReason::BlockTransfer),
                Some(true) => {
                    step = length - i128::from(element.bytes()) - step;
                    self.model.assumptions.add_assumptions([Assumption::NonNegative(ahead)], block);
                }
                _ => {
                    self.model.assumptions.add_assumptions([Assumption::NonNegative(-ahead)], block)
                }
            }
        } else if effect == (InstructionKind::MemCopy { may_overlap: true }) {
            self.memory.undirected_moves.push(call);
        }
        let domain = self.model.domains.sets.push(domain);
        self.add_mem_intrinsic_references(
            call,
            ends,
            &step,
            MemIntrinsic { domain, loops: loops.len(), element },
        )
    }

    /// Adds the references of a transfer that has come `step` bytes from its `ends`.
    fn add_mem_intrinsic_references(
        &mut self,
        call: Value<'ir>,
        ends: Vec<SymbolicValue>,
        step: &Polynomial,
        transfer: MemIntrinsic,
    ) -> Result<()> {
        self.memory.mem_intrinsics.insert(call, transfer);
        for (position, end) in ends.into_iter().enumerate() {
            self.add_reference(
                AccessSite { instruction: call, is_write: position == 0, alternative: 0, field: 0 },
                SymbolicValue { poly: end.poly.clone() + step, ..end },
                transfer.element,
                transfer.domain,
            )?;
        }
        Ok(())
    }
}

/// The count and the stride of each loop that covers `length` bytes of an array, outermost first.
fn compute_element_loops(
    length: &Polynomial,
    strides: &[Polynomial],
) -> Option<Vec<(Polynomial, Polynomial)>> {
    let from = |first: usize| {
        let outer = std::iter::once(length).chain(&strides[first..]);
        outer
            .zip(&strides[first..])
            .map(|(outer, inner)| {
                Some((strides::compute_dimension_size(outer, inner)?, inner.clone()))
            })
            .collect::<Option<Vec<_>>>()
    };
    if let Some(mut loops) = (0..strides.len()).find_map(from) {
        loops.retain(|(count, _)| count.as_constant() != Some(1));
        return Some(loops);
    }
    // Nothing else shows the shape: each factor of the length is a dimension.
    let unit = strides.last()?;
    let elements = length.divided_exactly(unit.as_constant()?).filter(Polynomial::is_invariant)?;
    let [(factors, scale)] = elements.terms().collect::<Vec<_>>()[..] else { return None };
    let mut stride = unit.clone();
    let mut loops = Vec::new();
    for (position, factor) in factors.iter().rev().enumerate() {
        let count = Polynomial::from(*factor) * if position == 0 { scale } else { 1 };
        loops.insert(0, (count.clone(), stride.clone()));
        stride = stride * count;
    }
    Some(loops)
}
