//! Register promotion: finds the array elements that a loop can keep in registers.

use std::collections::{BTreeMap, BTreeSet};

use isl_sys::{Result, Set};

use super::LoweringContext;
use crate::ir::{Affine, ArrayId, ArrayRef, Body, Expr, Instruction, Symbol, sets};
use crate::schedule::tree::{Remainder, ScheduleTree};
use crate::transforms::if_conversion::MaskTracking;

/// By reference, in terms of the symbols outside the loop.
pub type PromotedRefs = BTreeMap<ArrayRef, Promotion>;

#[derive(Clone)]
pub struct Promotion {
    /// One of the reference's accesses.
    pub template: Instruction,
    pub is_written: bool,
    /// Set if the final store needs a mask.
    pub mask_tracking: Option<MaskTracking>,
}

/// One access of the loop.
struct LoopAccess<'a> {
    body: &'a Body,
    /// With subscripts in terms of `instances`.
    instruction: &'a Instruction,
    subscripts: &'a [Affine],
    instances: &'a Set,
}

/// The accesses to one array, by reference in terms of the loops' symbols.
type ArrayAccesses<'a> = BTreeMap<&'a ArrayRef, Vec<LoopAccess<'a>>>;

impl LoweringContext<'_> {
    /// The references that are invariant in the loop `tree`, that it is sure to access, and whose
    /// elements it reaches in no other way.
    pub(super) fn find_promotable_refs(&self, tree: &ScheduleTree) -> Result<PromotedRefs> {
        let mut promoted = PromotedRefs::new();
        let Some(inner_symbols) = collect_inner_symbols(tree) else { return Ok(promoted) };
        let mut leaves = Vec::new();
        self.instances.for_each_leaf(tree, &self.path, &mut |leaf, instances, path| {
            leaves.push((leaf.body.clone(), path.bind(self.scop, leaf), instances.clone()));
            Ok(())
        })?;
        let mut arrays: BTreeMap<ArrayId, ArrayAccesses> = BTreeMap::new();
        for (body, bound, instances) in &leaves {
            for ((instruction, unbound), (_, array_ref)) in body.accesses().zip(bound.accesses()) {
                let access =
                    LoopAccess { body, instruction, subscripts: &unbound.subscripts, instances };
                arrays
                    .entry(array_ref.array)
                    .or_default()
                    .entry(array_ref)
                    .or_default()
                    .push(access);
            }
        }
        let is_perfect_nest = tree.as_perfect_nest().is_some() || tree.loops().count() == 1;
        for accesses in arrays.values() {
            let stores_to = |array_ref: &&ArrayRef| {
                accesses[array_ref].iter().any(|access| access.instruction.is_store())
            };
            let written: BTreeSet<&ArrayRef> = accesses.keys().copied().filter(stores_to).collect();
            for (&array_ref, group) in accesses {
                let is_written = written.contains(array_ref);
                if !((is_written || is_perfect_nest)
                    && self.is_promotion_candidate(array_ref, group, &inner_symbols))
                {
                    continue;
                }
                // A store that the loop would not have made must not be added.
                let deciding: Vec<_> = group
                    .iter()
                    .filter(|access| access.instruction.is_store() == is_written)
                    .collect();
                let executed =
                    sets::union(deciding.iter().map(|access| access.instances.clone().params()));
                let conflicting: Vec<&ArrayRef> = match is_written {
                    true => accesses.keys().copied().collect(),
                    false => written.iter().copied().collect(),
                };
                let conflicting = (conflicting.into_iter())
                    .filter(|other| *other != array_ref)
                    .flat_map(|other| &accesses[other])
                    .filter(|other| is_written || other.instruction.is_store());
                if executed.map_or(Ok(false), |params| self.known.is_subset(&params))?
                    && self.are_disjoint(&deciding, conflicting, &inner_symbols)?
                {
                    let stores: Vec<_> =
                        deciding.iter().map(|access| (access.body, access.instruction)).collect();
                    let template = group[0].instruction.clone();
                    let mask_tracking = MaskTracking::choose(&stores);
                    promoted.insert(
                        array_ref.clone(),
                        Promotion { template, is_written, mask_tracking },
                    );
                }
            }
        }
        Ok(promoted)
    }

    /// The conditions that need no isl. `group` are the accesses to `array_ref`.
    fn is_promotion_candidate(
        &self,
        array_ref: &ArrayRef,
        group: &[LoopAccess],
        inner_symbols: &[Symbol],
    ) -> bool {
        let has_constant_steps = self.lanes.iter().all(|lane| {
            let symbol = Expr::Symbol(lane.symbol);
            array_ref.subscripts.iter().all(|subscript| subscript.coefficient(&symbol).is_some())
        });
        let is_plain = |access: &LoopAccess| {
            access.instruction.predicate.is_none()
                && access.instruction.ty == group[0].instruction.ty
        };
        has_constant_steps
            && !self.promoted.contains_key(array_ref)
            && !self.scop.arrays[array_ref.array].is_register()
            && !inner_symbols.iter().any(|symbol| array_ref.has_symbol(*symbol))
            && group.iter().all(is_plain)
    }

    /// Whether `accesses` and `others` share no element throughout the loop.
    fn are_disjoint<'a>(
        &self,
        accesses: &[&LoopAccess],
        others: impl Iterator<Item = &'a LoopAccess<'a>>,
        inner_symbols: &[Symbol],
    ) -> Result<bool> {
        let compute_elements = |access: &LoopAccess| {
            sets::image(access.instances, access.subscripts)
                .map(|image| sets::project_out_symbols(image, inner_symbols.iter().copied()))
        };
        for other in others {
            let other_elements = compute_elements(other)?.intersect_params(&self.known);
            for access in accesses {
                if !compute_elements(access)?.is_disjoint(&other_elements)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

/// The variables of the loops of `tree`. `None` if it has a node across which nothing is promoted.
fn collect_inner_symbols(tree: &ScheduleTree) -> Option<Vec<Symbol>> {
    let mut symbols = Vec::new();
    for node in tree.nodes() {
        match node {
            ScheduleTree::ScheduleLoop(header, _) if header.kind.parallel_threshold().is_none() => {
                symbols.push(header.variable);
            }
            ScheduleTree::RegisterTile(tile, _)
                if matches!(tile.remainder, Remainder::ScalarLoops) =>
            {
                symbols.extend(tile.dimensions.iter().map(|lane| lane.symbol));
            }
            ScheduleTree::ScheduleLoop(..)
            | ScheduleTree::RegisterTile(..)
            | ScheduleTree::LocalBuffer(..) => return None,
            _ => {}
        }
    }
    Some(symbols)
}
