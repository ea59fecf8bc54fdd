//! Splits a statement's domain into parts in each of which every access is affine without cases:
//! the phases of buffers that are swapped, and the borders and the interior of a clamped or
//! periodic stencil.

use isl_sys::{DimType, Set};

use super::assembler::StatementAssembler;
use super::statement_builder::StatementBuilder;
use crate::diagnostics::Result;
use crate::frontend::assumptions::is_convex;
use crate::frontend::symbols::symbolic::Phase;

/// The maximum number of parts. Beyond that the accesses stay piecewise.
const MAX_PARTS: usize = 16;

/// A part that vanishes once every parameter is this large is assumed not to occur.
const TYPICAL_SIZE: i32 = 8;

/// The nonempty intersections of `parts` with each phase of the swapped buffers that `builder`
/// uses.
pub fn split_by_phase(
    builder: &StatementBuilder,
    parts: &[Set],
) -> Result<Vec<(Set, Option<Phase>)>> {
    let mut lists = builder
        .accesses
        .values()
        .map(|placements| placements.iter().map(|(phase, _)| *phase).collect::<Vec<_>>());
    let mut phases = lists.find(|phases| phases[0].is_some()).unwrap_or(vec![None]);
    phases.sort_by_key(|phase| phase.map(|phase| phase.residue));
    let mut cases = Vec::new();
    for part in parts {
        for &phase in &phases {
            let domain = phase.map_or_else(|| part.clone(), |phase| phase.restrict(part));
            if !domain.is_empty()? {
                cases.push((domain, phase));
            }
        }
    }
    Ok(cases)
}

impl<'ir> StatementAssembler<'_, '_, 'ir> {
    pub(super) fn split_by_subscript_case(
        &mut self,
        builder: &StatementBuilder<'ir>,
        whole: &Set,
    ) -> Result<Option<Vec<Set>>> {
        let mut parts = vec![whole.clone().intersect_params(&self.model.assumptions.valid_params)];
        let mut is_split = false;
        for (_, location) in builder.accesses.values().flatten() {
            if location.relation.n_basic_map()? == 1 {
                continue;
            }
            let pieces = location.relation.clone().as_pw_multi_aff().pieces()?;
            for part in std::mem::take(&mut parts) {
                for (piece, _) in &pieces {
                    let smaller = part.clone().intersect(piece).coalesce();
                    if self.keep_or_exclude_case(&smaller)? {
                        parts.push(smaller);
                    }
                }
            }
            if parts.len() > MAX_PARTS {
                return Ok(None);
            }
            is_split = true;
        }
        Ok(is_split.then(|| parts.iter().map(|part| self.model.simplify_domain(part)).collect()))
    }

    fn keep_or_exclude_case(&mut self, part: &Set) -> Result<bool> {
        let occurs = part.clone().params().intersect(&self.model.assumptions.valid_params);
        if occurs.is_empty()? {
            return Ok(false);
        }
        let typical = |set: &Set| {
            let raise = |set: Set, index| set.lower_bound_si(DimType::Param, index, TYPICAL_SIZE);
            Result::<_>::Ok((0..set.dim(DimType::Param)?).fold(set.clone(), raise))
        };
        let rest = self.model.assumptions.valid_params.clone().subtract(&occurs).coalesce();
        if !typical(&occurs)?.is_empty()? || typical(&rest)?.is_empty()? || !is_convex(&rest)? {
            return Ok(true);
        }
        self.model.assumptions.valid_params = rest;
        Ok(false)
    }
}
