//! Whether a load sees the latest value of its element, when elements may be kept in other locations.
//!
//! An access's *source element* is the element that the source names, and its *location* is where it goes instead.
//! A store to the load's source element that goes to another location is *diverted*. The load is *fresh* if each
//! earlier diverted store is followed, still before the load, by an unconditional store of that source element to the
//! load's location. A copy is a load and a store of one source element: it refreshes, and is never diverted.
//!
//! In `for i { s[i] = 0; for k { s[i] += a[i][k]; } }` with the source element `s`, the stores of earlier `i`
//! are diverted, and `s[i] = 0` follows them all.

use isl_sys::{Map, Result, Set};

use super::conflicts::time;
use crate::ir::{ArrayRef, Instruction, InstructionId, Statement, StmtId, sets};

/// One load or store, for some instances of its statement.
#[derive(Clone)]
pub struct AccessEvent<'a> {
    pub statement: &'a Statement,
    pub site: (StmtId, InstructionId),
    pub instances: Set,
    pub source_ref: ArrayRef,
    pub location: &'a ArrayRef,
    pub is_store: bool,
    pub is_unconditional: bool,
    pub is_copy: bool,
}

impl<'a> AccessEvent<'a> {
    /// The access `access`, if it is one, at its source element.
    pub fn of(
        (id, statement): (StmtId, &'a Statement),
        (instruction_id, access): (InstructionId, &'a Instruction),
        context: &Set,
    ) -> Option<Self> {
        let location = access.array_ref()?;
        Some(Self {
            statement,
            site: (id, instruction_id),
            instances: statement.domain.clone().intersect_params(context),
            source_ref: location.clone(),
            location,
            is_store: access.is_store(),
            is_unconditional: access.is_unconditional(),
            is_copy: false,
        })
    }

    pub fn is_moved(&self) -> bool {
        self.source_ref.array != self.location.array
    }

    /// From the instances to the elements.
    pub fn build_relation(&self, array_ref: &ArrayRef) -> Map {
        sets::function_map(&array_ref.subscripts, self.statement.rank())
            .intersect_domain(&self.instances)
    }

    /// From the instances to those of `other` that run later.
    fn before(&self, other: &Self) -> Map {
        let depth = self.statement.common_depth(other.statement);
        time(self.statement, depth, 0).lex_lt_map(time(
            other.statement,
            depth,
            (self.site < other.site).into(),
        ))
    }
}

/// Pairs of instances of a store and of a load that have one source element.
pub struct AccessOverlap<'e, 'a> {
    pub store: &'e AccessEvent<'a>,
    /// Those that also have one location.
    pub same_location: Map,
    pub other_location: Map,
}

/// Whether `load` is fresh. Its location may have to be filled first, for the instances `unfilled`.
pub fn is_fresh(
    load: &AccessEvent,
    overlaps: &[AccessOverlap],
    mut unfilled: Option<Set>,
) -> Result<bool> {
    let mut diverted = Vec::new();
    for AccessOverlap { store, other_location, .. } in
        overlaps.iter().filter(|item| !item.store.is_copy)
    {
        if !other_location.plain_is_empty()? {
            let earlier = other_location.clone().intersect(store.before(load));
            diverted.extend((!earlier.is_empty()?).then_some((*store, earlier)));
        }
    }
    for AccessOverlap { store, same_location, .. } in
        overlaps.iter().filter(|item| item.store.is_unconditional)
    {
        if diverted.is_empty() && unfilled.is_none() {
            break;
        }
        if same_location.plain_is_empty()? {
            continue;
        }
        let refreshes = same_location.clone().intersect(store.before(load)).coalesce();
        if let Some(rest) = unfilled.take().map(|set| set.subtract(refreshes.clone().range())) {
            unfilled = (!rest.is_empty()?).then_some(rest);
        }
        for (diverted_store, pairs) in std::mem::take(&mut diverted) {
            let rest = pairs.subtract(diverted_store.before(store).apply_range(&refreshes));
            diverted.extend((!rest.is_empty()?).then_some((diverted_store, rest)));
        }
    }
    Ok(diverted.is_empty() && unfilled.is_none())
}
