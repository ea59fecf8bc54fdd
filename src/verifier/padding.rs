//! Verifies that the empty lanes of a padded register tile have no effect.

use std::collections::BTreeMap;

use isl_sys::Set;

use super::{VerifierContext, VerifierError, VerifierResult, require};
use crate::ir::{Affine, ArrayId, Symbol, sets};
use crate::schedule::tree::{Leaf, RegisterTileDimension, SchedulePath, ScheduleTree};

impl VerifierContext<'_> {
    /// An empty lane must have no side effect, may access only local buffers, and may store only to
    /// elements that no instance accesses.
    pub(super) fn verify_padding(
        &self,
        tile: &ScheduleTree,
        dimensions: &[RegisterTileDimension],
    ) -> VerifierResult {
        let mut leaves = Vec::new();
        self.instances.for_each_leaf(tile, &self.path, &mut |leaf, instances, path| {
            let inner_symbols: Vec<Symbol> =
                path.0[self.path.0.len()..].iter().map(|(_, symbol)| *symbol).collect();
            leaves.push((
                path.bind(self.scop, leaf),
                self.fix_symbols(leaf, instances, path)?,
                inner_symbols,
            ));
            Ok(())
        })?;
        let is_stored = |array| {
            leaves.iter().flat_map(|(body, ..)| body.stores()).any(|stored| stored.array == array)
        };
        let (mut padding, mut used) = (Vec::new(), BTreeMap::<ArrayId, Vec<Set>>::new());
        for (body, valid_lanes, inner_symbols) in &leaves {
            let lane_symbols = dimensions.iter().map(|dimension| dimension.symbol);
            let mut executed_lanes = sets::project_out_symbols(valid_lanes.clone(), lane_symbols);
            for dimension in dimensions {
                let range = Affine::symbol(dimension.symbol).within(
                    dimension.tile_start,
                    dimension.size,
                    0,
                );
                executed_lanes = executed_lanes.intersect(range.params());
                let is_varying = body.varying(dimension.symbol);
                let is_harmless = body.ids().filter(|id| is_varying[*id]).all(|id| {
                    body[id].is_speculatable()
                        && body[id].array().is_none_or(|array| self.scop.is_local_buffer(array))
                });
                require(is_harmless, VerifierError::Padding)?;
            }
            let empty_lanes = executed_lanes.subtract(valid_lanes);
            for (access, array_ref) in
                body.accesses().filter(|(_, array_ref)| is_stored(array_ref.array))
            {
                let compute_elements = |lanes: &Set| {
                    let elements = sets::function_map(&array_ref.subscripts, 0)
                        .intersect_params(lanes)
                        .range();
                    sets::project_out_symbols(elements, inner_symbols.iter().copied())
                };
                used.entry(array_ref.array).or_default().push(compute_elements(valid_lanes));
                padding.extend(
                    access.is_store().then(|| (array_ref.array, compute_elements(&empty_lanes))),
                );
            }
        }
        for (array, elements) in &padding {
            for other in &used[array] {
                require(elements.is_disjoint(other)?, VerifierError::Padding)?;
            }
        }
        Ok(())
    }

    /// The values of the symbols of `path`, and of the parameters, for `instances` of `leaf`.
    pub(super) fn fix_symbols(
        &self,
        leaf: &Leaf,
        instances: &Set,
        path: &SchedulePath,
    ) -> isl_sys::Result<Set> {
        let rank = self.scop.statements[leaf.statement].rank();
        let equalities = path.0.iter().filter_map(|(dimension, symbol)| {
            Some(dimension.get(&leaf.statement)?.within(*symbol, 1, rank))
        });
        equalities
            .fold(instances.clone(), |fixed, equality| fixed.intersect(equality))
            .params()
            .checked()
    }
}
