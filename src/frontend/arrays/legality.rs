//! Rejects regions whose memory effects the model and the run-time checks cannot cover.

use isl_sys::DimType;

use super::MemoryModel;
use super::references::{AccessSite, group_by_base, pointers_of};
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::detection::InstructionKind;
use crate::frontend::domains::DomainId;
use crate::frontend::mapping::Origin;
use crate::frontend::model::PartialModel;
use crate::frontend::scalar_evolution::evaluate::ok_unless_fatal;
use crate::frontend::symbols::polynomial::Polynomial;
use crate::frontend::symbols::symbolic::{Base, Constraint};
use crate::frontend::uses::ValueUses;
use crate::ir::{Storage, ValueId};
use crate::llvm::Value;

impl<'ir> MemoryModel<'ir> {
    /// Checks that, of the stores to a swapped location's own object, only the one expected can
    /// write it. Other objects, and all other locations, are checked at run time.
    pub fn check_invariant_loads_not_stored(
        &self,
        model: &mut PartialModel<'_, 'ir>,
    ) -> Result<()> {
        let region = model.region;
        let mut strided_stores = std::collections::BTreeSet::new();
        let stores_by_base =
            group_by_base(self.references.iter().filter(|reference| reference.site.is_write));
        for location in model.assumptions.needed_values.iter().filter(|id| model.is_loaded(**id)) {
            let (Some((base, offset)), Some(template)) = (
                model.symbols.find_load_address(*location),
                model
                    .symbols
                    .values
                    .invariant_loads
                    .get(location)
                    .and_then(|location| location.inside),
            ) else {
                continue;
            };
            let (bytes, expected) = (
                region.function.size_of(template).ok_or(RejectReason::Unsupported)?,
                model.cache.rewritten.get(location),
            );
            let stores = stores_by_base.get(&Base::Fixed(base)).into_iter().flatten();
            for store in stores.filter(|store| Some(&store.site.instruction) != expected) {
                let meets = |placement: i128| {
                    (1 - i128::from(store.ty.bytes())..bytes.into()).contains(&placement)
                };
                let distance = store.offset.clone() - &offset;
                if distance.as_constant().map_or(expected.is_some(), meets) {
                    return Err(RejectReason::OverwrittenBound);
                }
                strided_stores
                    .extend((!distance.is_invariant()).then_some((store.domain, distance)));
            }
        }
        for (domain, distance) in strided_stores {
            if always_reaches_zero(model, domain, &distance)? {
                return Err(RejectReason::OverwrittenBound);
            }
        }
        Ok(())
    }

    /// Checks that only scratch blocks are released, and that each block is one array.
    pub fn check_scratch(
        &self,
        model: &mut PartialModel<'_, 'ir>,
        uses: &ValueUses<'ir>,
    ) -> Result<()> {
        let region = model.region;
        for (block, call) in model.domains.live_instructions() {
            let is_sound = match region.classify(call)? {
                InstructionKind::Free => {
                    let address = model.evaluator().evaluate_at(call.operand(0), block);
                    address.is_ok_and(|address| model.evaluator().is_scratch(&address))
                }
                InstructionKind::Allocate => {
                    let id = model.symbols.values.intern(Origin::Scratch(call));
                    let bases = self.arrays.iter().filter_map(|array| match array.storage {
                        Storage::Strided { base } | Storage::Rows { table: base } => Some(base),
                        _ => None,
                    });
                    let users: Vec<_> = bases
                        .filter(|base| {
                            model.symbols.values.transitive_inputs([*base]).contains(&id)
                        })
                        .collect();
                    (users.is_empty() || users == [id])
                        && region.function.target(region.options).may_allocate
                        && !uses.needed.contains(&call)
                }
                InstructionKind::StackScope => {
                    let is_inside = |value| region.defining_block(value).is_some();
                    let is_marker = |user| region.classify(user) == Ok(InstructionKind::StackScope);
                    let is_paired = match call.operands().count() {
                        1 => {
                            call.users().into_iter().all(|user| is_inside(user) && is_marker(user))
                        }
                        _ => is_inside(call.operand(0)) && is_marker(call.operand(0)),
                    };
                    if !is_paired {
                        return Err(RejectReason::StackAllocation);
                    }
                    true
                }
                _ => true,
            };
            if !is_sound {
                return Err(call
                    .callee()
                    .map_or(RejectReason::StackAllocation, RejectReason::Call));
            }
        }
        Ok(())
    }

    /// Checks that no access is directly to `errno` if a call may set it. Other accesses are checked
    /// at run time.
    pub fn check_errno(&self, model: &PartialModel<'_, 'ir>) -> Result<()> {
        let region = model.region;
        let setter = |(_, call)| region.classify(call).ok()?.errno().map(|_| call);
        let mut setters = model.domains.live_instructions().into_iter().filter_map(setter);
        let Some(first) = setters.next() else { return Ok(()) };
        let is_errno = |pointer: &ValueId| {
            let origin =
                model.symbols.values.representative(*pointer).and_then(|pointer| pointer.callee());
            origin.is_some_and(|name| name.contains("errno") || name == "__error")
        };
        let mut pointers = self.references.iter().flat_map(|r| pointers_of(&r.base));
        if pointers.any(is_errno) {
            return Err(RejectReason::Errno(first.callee().unwrap_or_default()));
        }
        Ok(())
    }

    /// The operands of a `memmove` may turn out to be one array, which no overlap check then
    /// covers.
    pub fn check_undirected_moves(&self) -> Result<()> {
        let shares_array = |&instruction: &Value<'ir>| {
            let [to, from] = [true, false].map(|is_write| {
                let placements = self.placements.get(&AccessSite {
                    instruction,
                    is_write,
                    alternative: 0,
                    field: 0,
                });
                placements
                    .into_iter()
                    .flatten()
                    .map(|(_, placement)| placement.array)
                    .collect::<Vec<_>>()
            });
            to.iter().any(|written| from.contains(written))
        };
        match self.undirected_moves.iter().any(shares_array) {
            true => Err(RejectReason::BlockTransfer),
            false => Ok(()),
        }
    }
}

/// Whether, for all valid parameters, `distance` is known to be zero somewhere in `domain`.
fn always_reaches_zero(
    model: &mut PartialModel<'_, '_>,
    domain: DomainId,
    distance: &Polynomial,
) -> Result<bool> {
    let zeros = if distance.is_affine() { vec![distance.clone()] } else { distance.by_params() };
    if zeros.iter().flat_map(Polynomial::params).any(|id| !model.symbols.is_isl_param(id)) {
        return Ok(false);
    }
    let domain = model.domains.sets[domain].clone();
    let is_zero = Constraint::All(zeros.into_iter().map(Constraint::Zero).collect());
    let Some(zeros) =
        ok_unless_fatal(model.symbols.build_set(&is_zero, domain.dim(DimType::Set)?))?
    else {
        return Ok(false);
    };
    Ok(model.assumptions.valid_params.is_subset(&zeros.intersect(domain).params())?)
}
