//! Computes the preconditions of each hoisted load, and sorts the loads by them.

use std::collections::{BTreeMap, BTreeSet};

use isl_sys::{DimType, Set};

use super::order::{ExecutionOrder, Site};
use super::verifier::verify_load_order;
use super::{LoadHoister, PendingLoad};
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::assumptions::AssumptionKind;
use crate::frontend::assumptions::bounds::FunctionOnDomain;
use crate::frontend::domains::DomainId;
use crate::frontend::mapping::{HoistedLoad, Precondition, SubscriptRange};
use crate::ir::{ArrayId, Expr, Symbol, ValueId};
use crate::llvm::BlockId;

/// The state that the preconditions of all loads share.
pub struct HoistingContext<'a> {
    pub order: ExecutionOrder,

    /// Where the region reads each hoisted value.
    pub load_sites: BTreeMap<ValueId, Vec<Site<'a>>>,
    /// Parallel to `MemoryModel::stores`.
    pub store_sites: Vec<Site<'a>>,
    /// The table entries that each hoisted row length stands for.
    pub row_ranges: BTreeMap<ValueId, SubscriptRange>,
    /// Without the values that depend on a scratch block.
    pub relied_on: Vec<ValueId>,
    /// The arrays and hoisted locations that some precondition compares.
    pub checked_pairs: BTreeSet<(ArrayId, ValueId)>,
}

/// The hoisted loads that the program may execute before one load.
pub struct Predecessors<'a> {
    /// With the sites of those executions.
    pub loads: BTreeMap<ValueId, Vec<Site<'a>>>,
    /// The values that depend on any other hoisted load.
    pub unvalidated: BTreeSet<ValueId>,
    /// Those of `unvalidated` for which no load before the region provides a value either.
    pub unavailable: BTreeSet<ValueId>,
}

impl<'a, 'ir> LoadHoister<'_, 'a, 'ir> {
    /// Returns `loads` in dependence order. Fails if the order depends on the parameters.
    pub fn order_hoisted_loads(
        &mut self,
        loads: Vec<PendingLoad<'ir>>,
        relied_on: &[ValueId],
    ) -> Result<Vec<HoistedLoad>> {
        if loads.is_empty() {
            return Ok(Vec::new());
        }
        let mut context = self.create_hoisting_context(&loads, relied_on);
        let mut unordered = Vec::new();
        for load in loads {
            let (predecessors, preconditions) = self.compute_preconditions(&mut context, &load)?;
            let hoisted = HoistedLoad { value: load.value, preconditions, rows: load.rows };
            unordered.push((predecessors, hoisted));
        }
        let (mut ordered, mut done) = (Vec::new(), BTreeSet::new());
        while !unordered.is_empty() {
            let ready: Vec<_>;
            (ready, unordered) =
                unordered.into_iter().partition(|(predecessors, _)| predecessors.is_subset(&done));
            if ready.is_empty() {
                return Err(RejectReason::GuardedLoad);
            }
            done.extend(ready.iter().map(|(_, load)| load.value));
            ordered.extend(ready.into_iter().map(|(_, load)| load));
        }
        verify_load_order(&self.model.symbols.values, &ordered).map(|()| ordered)
    }

    fn create_hoisting_context(
        &self,
        loads: &[PendingLoad<'ir>],
        relied_on: &[ValueId],
    ) -> HoistingContext<'a> {
        let find_sites = |value: ValueId| -> Vec<_> {
            let loads = self.model.cache.loads_by_location.get(&value).into_iter().flatten();
            let row_uses = self.model.assumptions.row_uses.get(&value).into_iter().flatten();
            let sites = loads
                .map(|(load, block)| (*block, self.region.index_of(*load)))
                .chain(self.model.cache.single_rows.get(&value).map(|block| (*block, 0)))
                .filter_map(|(block, index)| self.find_site(block, index));
            let row_sites = row_uses.filter_map(|((domain, _), block)| {
                Some(Site { domain: *domain, ..self.find_site(*block, usize::MAX)? })
            });
            sites.chain(row_sites).collect::<BTreeSet<_>>().into_iter().collect()
        };
        let store_sites = self.memory.stores.iter().map(|store| Site {
            block: store.block,
            index: self.region.index_of(store.instruction),
            domain: store.domain,
            loops: self.region.loops(store.block),
        });
        HoistingContext {
            order: ExecutionOrder::new(self.model.assumptions.valid_params.clone()),
            load_sites: loads.iter().map(|load| (load.value, find_sites(load.value))).collect(),
            store_sites: store_sites.collect(),
            row_ranges: loads
                .iter()
                .filter_map(|load| Some((load.value, load.rows.clone()?)))
                .collect(),
            checked_pairs: BTreeSet::new(),
            relied_on: relied_on
                .iter()
                .copied()
                .filter(|id| !self.depends_on_scratch(*id))
                .collect(),
        }
    }

    /// `None` if `block` never executes.
    fn find_site(&self, block: BlockId, index: usize) -> Option<Site<'a>> {
        let domain = self.model.domains.blocks.get(&block)?.domain;
        Some(Site { block, index, domain, loops: self.region.loops(block) })
    }

    pub(super) fn find_prefix(
        &mut self,
        context: &mut HoistingContext,
        site: &Site,
        load: &Site,
    ) -> Result<Option<DomainId>> {
        context.order.find_prefix(&mut self.model.domains.sets, site, load)
    }

    /// Returns the loads that must precede `load`, and its preconditions.
    fn compute_preconditions(
        &mut self,
        context: &mut HoistingContext<'a>,
        load: &PendingLoad<'ir>,
    ) -> Result<(BTreeSet<ValueId>, Vec<Precondition>)> {
        let address_inputs = self
            .model
            .symbols
            .values
            .transitive_inputs(self.model.symbols.values.inputs(load.value));
        let mut required: BTreeSet<_> = address_inputs
            .iter()
            .copied()
            .filter(|id| context.load_sites.contains_key(id))
            .collect();
        // One of several loads before the region stands for the others only once they are compared.
        let is_ambiguous = |id: &&ValueId| {
            self.model
                .symbols
                .values
                .invariant_loads
                .get(*id)
                .is_some_and(|load| load.earlier.len() > 1)
        };
        let validated = required.iter().chain(address_inputs.iter().filter(is_ambiguous));
        let mut preconditions: Vec<_> = validated.copied().map(Precondition::Validated).collect();
        let Some(block) = load.block else { return Ok((required, preconditions)) };
        let site = match load.instruction {
            Some(instruction) => self.find_site(block, self.region.index_of(instruction)),
            None => {
                context.load_sites[&load.value].iter().find(|site| site.block == block).copied()
            }
        };
        let site = site.ok_or(RejectReason::GuardedLoad)?;
        let predecessors = self.find_predecessors(context, load.value, &site, &required)?;
        if !load.rows.iter().all(|rows| self.is_available(&predecessors, &rows.low)) {
            return Err(RejectReason::GuardedLoad);
        }
        let is_conditional = |id| self.model.assumptions.conditional_addresses.contains(id);
        let is_conditional =
            self.region.follows_a_branch(block) || address_inputs.iter().any(is_conditional);
        if !is_conditional && required.is_empty() {
            return Ok((required, preconditions));
        }
        let unchanged = self.require_unchanged(context, &predecessors, &site)?;
        if is_conditional || !unchanged.is_empty() {
            let values = context
                .relied_on
                .iter()
                .copied()
                .filter(|id| !predecessors.unvalidated.contains(id));
            preconditions = values.map(Precondition::Validated).collect();
            required.extend(predecessors.loads.keys());
            let conditions =
                self.collect_path_conditions(context, &predecessors, &site, &address_inputs)?;
            preconditions.extend(conditions.into_iter().map(Precondition::Holds));
            preconditions.extend(self.require_equal_row_lengths(context, &predecessors, &site)?);
            preconditions.extend(unchanged);
        }
        Ok((required, preconditions))
    }

    fn depends_on_scratch(&self, id: ValueId) -> bool {
        self.model
            .symbols
            .values
            .transitive_inputs([id])
            .into_iter()
            .any(|input| self.model.symbols.values.is_scratch(input))
    }

    fn find_predecessors(
        &mut self,
        context: &mut HoistingContext<'a>,
        value: ValueId,
        load: &Site<'a>,
        address_loads: &BTreeSet<ValueId>,
    ) -> Result<Predecessors<'a>> {
        let mut loads: BTreeMap<_, Vec<_>> =
            address_loads.iter().map(|id| (*id, Vec::new())).collect();
        for (other, sites) in context.load_sites.iter().filter(|(other, _)| **other != value) {
            for site in sites {
                if context.order.find_prefix(&mut self.model.domains.sets, site, load)?.is_some() {
                    loads.entry(*other).or_default().push(*site);
                }
            }
        }
        // A location that is loaded under several spellings may have address inputs loaded later.
        for input in self.model.symbols.values.transitive_inputs(loads.keys().copied()) {
            if context.load_sites.contains_key(&input) {
                loads.entry(input).or_default();
            }
        }
        let (mut unvalidated, mut unavailable) = (BTreeSet::new(), BTreeSet::new());
        for &id in &context.relied_on {
            let inputs = self.model.symbols.values.inputs(id);
            let is_later = context.load_sites.contains_key(&id) && !loads.contains_key(&id);
            if is_later || inputs.iter().any(|input| unvalidated.contains(input)) {
                unvalidated.insert(id);
            }
            if is_later && self.model.symbols.values.earlier_load(id).is_none()
                || inputs.iter().any(|input| unavailable.contains(input))
            {
                unavailable.insert(id);
            }
        }
        Ok(Predecessors { loads, unvalidated, unavailable })
    }

    pub(super) fn is_available(&self, predecessors: &Predecessors, expr: &Expr) -> bool {
        let inputs =
            self.model.symbols.values.transitive_inputs(self.model.symbols.values.params_of(expr));
        inputs.iter().all(|id| !predecessors.unavailable.contains(id))
    }

    /// The assumptions that can be evaluated before `load`. Fails if the path to it, or its
    /// address, relies on any other.
    fn collect_path_conditions(
        &mut self,
        context: &mut HoistingContext,
        predecessors: &Predecessors,
        load: &Site,
        address_inputs: &[ValueId],
    ) -> Result<Vec<Expr>> {
        let mut conditions = vec![Expr::from_set(
            &self.project_params(self.model.assumptions.valid_params.clone(), predecessors)?,
        )?];
        for check in &self.model.assumptions.checks {
            if self.is_available(predecessors, &check.holds) {
                conditions.push(check.holds.clone());
                continue;
            }
            for &(block, kind) in &check.sites {
                let index = match kind {
                    AssumptionKind::Shape | AssumptionKind::Loaded => continue,
                    AssumptionKind::Address(address) if address_inputs.contains(&address) => 0,
                    _ => usize::MAX,
                };
                let Some(mut site) = self.find_site(block, index) else { continue };
                if let AssumptionKind::EqualPhases(header) = kind
                    && let Some(depth) = site.loops.iter().position(|outer| *outer == header)
                {
                    let domain = self.model.domains.sets[site.domain].clone();
                    site.domain =
                        self.model.domains.sets.push(domain.lower_bound_si(DimType::Set, depth, 1));
                }
                if context.order.find_prefix(&mut self.model.domains.sets, &site, load)?.is_some() {
                    return Err(RejectReason::GuardedLoad);
                }
            }
        }
        Ok(conditions)
    }

    /// Projects the unavailable parameters out of `set`.
    fn project_params(&self, mut set: Set, predecessors: &Predecessors) -> Result<Set> {
        for index in (0..set.dim(DimType::Param)?).rev() {
            let name = set.get_dim_name(DimType::Param, index);
            if name.is_some_and(|name| {
                predecessors
                    .unavailable
                    .contains(&self.model.symbols.values.params[&Symbol::new(&name)])
            }) {
                set = set.project_out(DimType::Param, index, 1);
            }
        }
        Ok(set.coalesce())
    }

    /// The condition under which some domain of `uses` is not empty, and the exact range of `uses`.
    pub(super) fn compute_row_range(
        &mut self,
        predecessors: &Predecessors,
        uses: &[FunctionOnDomain],
    ) -> Result<(Expr, SubscriptRange)> {
        let params =
            uses.iter().map(|(domain, _)| self.model.domains.sets[*domain].clone().params());
        let params =
            params.fold(Set::empty(&self.model.symbols.param_space), Set::union).coalesce();
        let is_executed = Expr::from_set(&params.gist(&self.model.assumptions.valid_params))?;
        let range = self.model.solver().compute_exact_range(uses)?;
        let range = self.model.solver().build_subscript_range(&range)?;
        let exprs = [&is_executed, &range.low, &range.high];
        if exprs.iter().all(|expr| self.is_available(predecessors, expr)) {
            Ok((is_executed, range))
        } else {
            Err(RejectReason::GuardedLoad)
        }
    }

    /// Requires that each row length that the program uses before `load` has the hoisted value.
    fn require_equal_row_lengths(
        &mut self,
        context: &mut HoistingContext,
        predecessors: &Predecessors,
        load: &Site,
    ) -> Result<Vec<Precondition>> {
        let mut preconditions = Vec::new();
        for &length in predecessors.loads.keys() {
            let mut uses = Vec::new();
            for ((domain, row), block) in
                self.model.assumptions.row_uses.get(&length).cloned().unwrap_or_default()
            {
                let Some(site) = self.find_site(block, usize::MAX) else { continue };
                let prefix = self.find_prefix(context, &Site { domain, ..site }, load)?;
                uses.extend(prefix.map(|domain| (domain, row)));
            }
            if !uses.is_empty() {
                let (is_executed, rows) = self.compute_row_range(predecessors, &uses)?;
                preconditions.push(Precondition::EqualRowLengths { length, is_executed, rows });
            }
        }
        Ok(preconditions)
    }
}
