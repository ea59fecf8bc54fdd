//! Turns loads, stores and memory intrinsics into accesses to multidimensional arrays.

pub mod aggregates;
pub mod builder;
mod delinearization;
mod descriptors;
mod flat_loops;
mod index_ranges;
mod indexed_loads;
mod legality;
mod liveness;
pub mod mem_intrinsics;
mod multipliers;
pub mod references;
mod strides;

use std::collections::{BTreeMap, HashMap};

use index_vec::IndexVec;
use isl_sys::DimType;

use super::domains::DomainId;
use super::mapping::{ArrayFootprint, IndexChecks};
use super::model::PartialModel;
use super::scalar_evolution::address_alternatives::SelectCondition;
use super::symbols::polynomial::Polynomial;
use super::symbols::symbolic::Phase;
use crate::diagnostics::Result;
use crate::ir::{AccessRelation, Array, ArrayId, Expr, Storage, Symbol, ValueId};
use crate::llvm::{BlockId, Value};
use aggregates::AggregateFields;
use mem_intrinsics::MemIntrinsic;
use references::{AccessSite, Reference};

/// Where a load or store goes, in the iterations of one phase.
pub type Placement = (Option<Phase>, AccessRelation);

/// A write to an array.
pub struct ArrayStore<'ir> {
    pub instruction: Value<'ir>,
    pub block: BlockId,
    pub domain: DomainId,
    pub array: ArrayId,
    pub subscripts: Vec<Polynomial>,
    /// See [`Reference::is_unconditional`].
    pub is_unconditional: bool,
}

/// The accesses and the arrays.
#[derive(Default)]
pub struct MemoryModel<'ir> {
    /// Empty once the arrays are built.
    references: Vec<Reference<'ir>>,
    pub mem_intrinsics: HashMap<Value<'ir>, MemIntrinsic>,
    /// The calls of `memmove` that are modeled as copies between different arrays.
    undirected_moves: Vec<Value<'ir>>,
    pub aggregate_fields: HashMap<Value<'ir>, AggregateFields>,
    pub stores: Vec<ArrayStore<'ir>>,
    pub arrays: IndexVec<ArrayId, Array>,
    pub footprints: BTreeMap<ArrayId, ArrayFootprint>,
    pub index_checks: IndexChecks,
    pub placements: HashMap<AccessSite<'ir>, Vec<Placement>>,
    /// For each alternative address of an instruction, the conditions that select it.
    pub choices: HashMap<Value<'ir>, Vec<Vec<SelectCondition<'ir>>>>,
}

impl<'ir> MemoryModel<'ir> {
    pub fn exprs<'s>(&'s self, model: &'s PartialModel<'_, 'ir>) -> impl Iterator<Item = &'s Expr> {
        let strides = self
            .arrays
            .iter()
            .flat_map(|array| &array.dimensions)
            .map(|dimension| &dimension.stride);
        let extents = self
            .footprints
            .values()
            .flat_map(|f| &f.extents)
            .flat_map(|extent| [&extent.low, &extent.high]);
        model
            .assumptions
            .checks
            .iter()
            .map(|check| &check.holds)
            .chain(strides)
            .chain(extents)
            .chain(self.index_checks.exprs())
    }

    /// The values that the checks, the domains and the addresses depend on.
    pub fn collect_used_invariants(&self, model: &PartialModel<'_, 'ir>) -> Result<Vec<ValueId>> {
        let mut roots: Vec<_> =
            self.exprs(model).flat_map(|expr| model.symbols.values.params_of(expr)).collect();
        roots.extend(self.arrays.iter().filter_map(|array| match array.storage {
            Storage::Strided { base } | Storage::Rows { table: base } => Some(base),
            _ => None,
        }));
        let assumed = model.assumptions.valid_params.clone().drop_unused_params();
        let names = (0..assumed.dim(DimType::Param)?)
            .filter_map(|index| assumed.get_dim_name(DimType::Param, index));
        roots.extend(names.map(|name| model.symbols.values.params[&Symbol::new(&name)]));
        roots.extend(
            model.assumptions.needed_values.iter().chain(&model.assumptions.bounded_params),
        );
        Ok(model.symbols.values.transitive_inputs(roots))
    }
}
