//! Decides what each branch does to the domain: split it, guard it, or assume that it does not
//! exit.

use std::collections::BTreeSet;

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::builder::DomainBuilder;
use super::{BlockDomain, DomainId, EdgeDomain};
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::MAX_CASES;
use crate::frontend::assumptions::{AssumptionKind, Predicate};
use crate::frontend::detection::RegionKind;
use crate::frontend::scalar_evolution::evaluate::ok_unless_fatal;
use crate::frontend::symbols::symbolic::Constraint;
use crate::llvm::{BlockId, instructions};

const MAX_DATA_BRANCHES: usize = 100;

impl DomainBuilder<'_, '_, '_> {
    /// Records the edges that a block's terminator takes.
    pub(super) fn compute_edge_domains(&mut self, block: BlockId) -> Result<()> {
        let BlockDomain { domain, guard, mut joins, .. } =
            self.model.domains.blocks[&block].clone();
        let mut targets: BTreeSet<_> = self.region.cfg[block].successors.iter().copied().collect();
        // The default of a `switch` that covers all cases.
        targets.retain(|to| {
            let first = instructions(self.region.cfg[*to].ir).next();
            self.region.is_in_region(*to)
                || !first.is_some_and(|first| first.is(LlvmOpcode::Unreachable))
        });
        let (staying, leaving): (Vec<_>, Vec<_>) =
            targets.iter().partition(|to| self.region.is_in_region(**to));
        let mut taken: Vec<_> = staying.iter().map(|to| (*to, domain)).collect();
        let mut on_data = false;
        if targets.len() > 1 {
            let tests = ok_unless_fatal(self.model.evaluator().evaluate_branch(block))?;
            if let Some(&side_exit) = leaving.first() {
                let (tests, _) =
                    tests.as_ref().ok_or_else(|| self.region.explain_side_exit(side_exit))?;
                self.assume_no_side_exits(block, tests)?;
            }
            let is_bounded_latch = self
                .open_loops
                .last()
                .is_some_and(|open| open.is_bounded && targets.contains(&open.header));
            let must_split = !is_bounded_latch && staying.len() > 1;
            let parts = match &tests {
                Some((tests, _)) if must_split => self.split_domain(block, tests)?,
                _ => None,
            };
            match parts {
                Some(parts) => taken = parts,
                None if must_split => {
                    joins.insert(self.region.find_data_dependent_join(block)?);
                    on_data = true;
                    self.data_branch_count += 1;
                    RejectReason::check_limit(
                        "branches on data",
                        self.data_branch_count,
                        MAX_DATA_BRANCHES,
                    )?;
                    for (to, domain) in &mut taken {
                        *domain = self.narrow_edge_domain(block, *to)?;
                    }
                }
                None => {}
            }
            if let Some((_, assumptions)) = tests.filter(|_| !on_data || !leaving.is_empty()) {
                self.model.assumptions.add_assumptions(assumptions, block);
            }
        }
        for (to, domain) in taken {
            self.model.domains.edges.insert(
                (block, to),
                EdgeDomain { domain, is_data_dependent: on_data, guard, joins: joins.clone() },
            );
        }
        Ok(())
    }

    /// Where an edge that depends on data may be taken. In `a[k] != 0 && k > 0`, the second part
    /// is often the guard of a loop.
    fn narrow_edge_domain(&mut self, from: BlockId, to: BlockId) -> Result<DomainId> {
        let mut domain = self.model.domains.blocks[&from].domain;
        for (part, truth) in self.region.find_facts_on_edge(from, to) {
            let Some((test, assumptions)) =
                ok_unless_fatal(self.model.evaluator().evaluate_condition(part, from))?
            else {
                continue;
            };
            let test = if truth { test } else { test.negated() };
            if self.uses_overwritten_load(&[(to, test.clone())])
                || !self.region.leads_to_loop(from, to)
            {
                continue;
            }
            let Some(holds) =
                ok_unless_fatal(self.model.symbols.build_set(&test, self.region.depth(from)))?
            else {
                continue;
            };
            if !self.model.domains.sets[domain].is_subset(&holds)? {
                domain = self
                    .model
                    .domains
                    .add_domain(holds.intersect(&self.model.domains.sets[domain]))?;
                self.model.assumptions.add_assumptions(assumptions, from);
            }
        }
        Ok(domain)
    }

    fn assume_no_side_exits(
        &mut self,
        block: BlockId,
        tests: &[(BlockId, Constraint)],
    ) -> Result<()> {
        for (to, test) in tests
            .iter()
            .filter(|(to, _)| !self.region.is_in_region(*to))
            .cloned()
            .collect::<Vec<_>>()
        {
            if !self.region.options.allow_error_blocks {
                return Err(self
                    .region
                    .function_info
                    .reject_reason(to)
                    .cloned()
                    .unwrap_or(RejectReason::DataDependentExit));
            }
            // Between loops, a path that goes on normally is no error path.
            if self.region.kind == RegionKind::LoopRun
                && self.region.depth(block) == 0
                && self.region.function_info.can_return(to)
            {
                if !self
                    .model
                    .symbols
                    .build_set(&test, 0)?
                    .is_disjoint(self.model.domains.domain(block))?
                {
                    return Err(RejectReason::ConditionalLoop);
                }
            } else {
                self.model.assumptions.add_assumption(
                    None,
                    block,
                    Predicate::Holds(test.negated()),
                    AssumptionKind::ErrorPath,
                );
            }
        }
        Ok(())
    }

    /// The edges that an affine branch takes. `None` if it is better seen as a branch on data.
    fn split_domain(
        &mut self,
        block: BlockId,
        tests: &[(BlockId, Constraint)],
    ) -> Result<Option<Vec<(BlockId, DomainId)>>> {
        let (whole, depth) = (self.model.domains.blocks[&block].domain, self.region.depth(block));
        let mut parts = Vec::new();
        for (to, test) in
            tests.iter().filter(|(to, _)| self.region.is_in_region(*to)).collect::<Vec<_>>()
        {
            let Some(holds) = ok_unless_fatal(self.model.symbols.build_set(test, depth))? else {
                for polynomial in test.polys() {
                    self.model.evaluator().specialize_factors(polynomial);
                }
                return Ok(None);
            };
            let part = holds.intersect(&self.model.domains.sets[whole]);
            if !part.is_empty()? {
                parts.push((*to, part.coalesce()));
            }
        }
        if let [(only, _)] = parts[..] {
            return Ok(Some(vec![(only, whole)]));
        }
        let is_intricate =
            parts.iter().any(|(_, part)| part.n_basic_set().is_ok_and(|count| count > MAX_CASES));
        if (is_intricate || self.uses_overwritten_load(tests))
            && self.region.find_data_dependent_join(block).is_ok()
        {
            return Ok(None);
        }
        parts
            .into_iter()
            .map(|(to, part)| Ok((to, self.model.domains.add_domain(part)?)))
            .collect::<Result<_>>()
            .map(Some)
    }

    fn uses_overwritten_load(&mut self, tests: &[(BlockId, Constraint)]) -> bool {
        tests
            .iter()
            .take(1)
            .flat_map(|(_, test)| test.polys())
            .flat_map(|polynomial| polynomial.params())
            .any(|id| self.model.evaluator().may_be_overwritten(id))
    }
}
