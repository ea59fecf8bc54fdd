//! The tables that the steps of the builder share.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use isl_sys::{DimType, Set};

use super::assumptions::AssumptionSet;
use super::assumptions::solver::AssumptionSolver;
use super::domains::BlockDomains;
use super::mapping::{Origin, ValueTable};
use super::region::RegionInfo;
use super::scalar_evolution::invariants::OperationKey;
use super::scalar_evolution::specialization::SpecializationState;
use super::scalar_evolution::{EvaluationCache, ScalarEvolution};
use super::style::{ModelStyle, ScalarStyle};
use super::symbols::names::NameGenerator;
use super::symbols::polynomial::Polynomial;
use super::symbols::table::SymbolTable;
use crate::diagnostics::Result;
use crate::ir::ValueId;
use crate::llvm::{BlockId, Value};

/// What one attempt learns too late to use, and so passes to the next.
#[derive(Default)]
pub struct RestartState<'ir> {
    /// Whether the current attempt has changed one of the other fields.
    pub is_requested: bool,
    /// Parameters that are assumed to equal a constant.
    pub fixed: BTreeMap<ValueId, i64>,
    pub specialization: SpecializationState,
    /// Parameters that are assumed to be multiples of a constant.
    pub multiples: BTreeMap<ValueId, i64>,
    /// The parameter values for which the deepest loops execute.
    pub nonempty_params: Option<Set>,
    /// Products of parameters that are parameters themselves.
    pub products: BTreeMap<Polynomial, ValueId>,
    /// Locations that are loaded only under a data-dependent branch, and so are not hoisted.
    pub guarded: BTreeSet<ValueId>,
    /// Loads whose subscripts are not affine.
    pub indexed_loads: HashSet<Value<'ir>>,
    pub keeps_records_whole: bool,
    pub operations: HashMap<OperationKey, Value<'ir>>,
}

/// The state of one attempt to model a region.
pub struct PartialModel<'a, 'ir> {
    pub region: &'a RegionInfo<'a, 'ir>,
    pub style: ModelStyle,
    pub symbols: SymbolTable<'a, 'ir>,
    pub domains: BlockDomains<'a, 'ir>,
    pub assumptions: AssumptionSet,
    pub cache: EvaluationCache<'ir>,
    pub restart: RestartState<'ir>,
}

impl<'a, 'ir> PartialModel<'a, 'ir> {
    pub fn new(region: &'a RegionInfo<'a, 'ir>, style: ModelStyle) -> Self {
        let names = NameGenerator::new(region.options.use_llvm_names || region.options.print_plan);
        Self {
            region,
            style,
            symbols: SymbolTable::new(region, ValueTable::default(), names),
            domains: BlockDomains::new(region),
            assumptions: AssumptionSet::new(region.entry),
            cache: EvaluationCache::default(),
            restart: RestartState::default(),
        }
    }

    /// The state for the next attempt, in which values keep their ids and parameters their names.
    pub fn restart(self) -> Self {
        Self {
            symbols: SymbolTable::new(
                self.region,
                self.symbols.values,
                self.symbols.names.keeping_params(),
            ),
            restart: RestartState { is_requested: false, ..self.restart },
            ..Self::new(self.region, self.style)
        }
    }

    pub fn evaluator(&mut self) -> ScalarEvolution<'_, 'a, 'ir> {
        let Self { region, symbols, domains, assumptions, cache, restart, .. } = self;
        ScalarEvolution { region, symbols, domains, assumptions, cache, restart }
    }

    pub fn solver(&mut self) -> AssumptionSolver<'_, 'a, 'ir> {
        let Self { region, symbols, domains, assumptions, restart, .. } = self;
        AssumptionSolver { region, symbols, domains, assumptions, restart }
    }

    /// Turns the pending assumptions into constraints on the parameters and run-time checks.
    pub fn resolve_assumptions(&mut self) -> Result<()> {
        self.resolve_invariant_loads();
        self.solver().resolve_pending()
    }

    /// The parameters for which one of the deepest loops has an iteration, from `first` on.
    pub fn compute_nonempty_params(&self, first: i32) -> Set {
        let deepest = self
            .region
            .find_deepest_loops()
            .into_iter()
            .filter(|header| self.domains.blocks.contains_key(header));
        let params = |header| {
            self.domains
                .domain(header)
                .clone()
                .lower_bound_si(DimType::Set, self.region.depth(header) - 1, first)
                .params()
        };
        deepest
            .map(params)
            .fold(Set::empty(&self.symbols.param_space), Set::union)
            .remove_divs()
            .intersect(&self.assumptions.valid_params)
            .coalesce()
    }

    pub fn simplify_domain(&self, domain: &Set) -> Set {
        domain
            .clone()
            .intersect_params(&self.assumptions.valid_params)
            .coalesce()
            .remove_redundancies()
            .gist_params(&self.assumptions.valid_params)
    }

    /// Looks through PHIs that receive only one value.
    pub fn fold_trivial_phis(&self, mut value: Value<'ir>) -> Value<'ir> {
        while let Some(block) = self
            .region
            .defining_block(value)
            .filter(|b| self.style.scalars == ScalarStyle::Folded && *b != self.region.entry)
            && let [(first, _), rest @ ..] = &self.domains.incoming(value, block)[..]
            && rest.iter().all(|(other, _)| other == first)
        {
            value = *first;
        }
        value
    }

    /// Whether the region reads this value from memory.
    pub fn is_loaded(&self, id: ValueId) -> bool {
        let is_only_inside = self
            .symbols
            .values
            .invariant_loads
            .get(&id)
            .is_some_and(|location| location.earlier.is_empty());
        is_only_inside
            || self.find_first_load(id).is_some()
            || matches!(self.symbols.values.origin(id), Origin::RowLength(_))
    }

    pub fn find_first_load(&self, location: ValueId) -> Option<(Value<'ir>, BlockId)> {
        let loads = self.cache.loads_by_location.get(&location)?.iter().copied();
        let live = loads.filter_map(|(load, block)| {
            Some((self.domains.blocks.get(&block)?.guard.is_some(), block, load))
        });
        live.min_by_key(|(is_guarded, block, _)| (*is_guarded, *block))
            .map(|(_, block, load)| (load, block))
    }

    /// Sets `InvariantLoad::inside` for each location that the region reads.
    fn resolve_invariant_loads(&mut self) {
        for id in self.symbols.values.invariant_loads.keys().copied().collect::<Vec<_>>() {
            let any = self
                .cache
                .loads_by_location
                .get(&id)
                .map(|loads| loads[0].0)
                .filter(|_| self.is_loaded(id));
            let lone_row = self.symbols.values.invariant_loads[&id]
                .earlier
                .first()
                .copied()
                .filter(|_| self.cache.single_rows.contains_key(&id));
            let inside = self.find_first_load(id).map(|(load, _)| load).or(any).or(lone_row);
            self.symbols
                .values
                .invariant_loads
                .entry(id)
                .and_modify(|location| location.inside = inside);
        }
    }
}
