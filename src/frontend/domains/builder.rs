//! Works out the iterations in which each block runs, in one pass over the blocks.
//!
//! An affine branch splits its block's domain. A branch on data leaves the domain whole and
//! *guards* the blocks up to the point where its paths join. A side exit becomes an assumption.

use std::collections::BTreeSet;

use isl_sys::{DimType, Map, Set};

use super::{BlockDomain, DomainId};
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::assumptions::{AssumptionKind, Predicate};
use crate::frontend::model::PartialModel;
use crate::frontend::region::RegionInfo;
use crate::frontend::scalar_evolution::evaluate::ok_unless_fatal;
use crate::frontend::symbols::table::add_inner_dimensions;
use crate::llvm::BlockId;

pub(super) struct OpenLoop {
    pub header: BlockId,
    entered: DomainId,
    /// Whether the header's domain already accounts for the loop's end.
    pub is_bounded: bool,
}

/// The iterations of the innermost loop up to the first exit, and the outer iterations in which
/// there is an exit.
pub fn compute_iterations(exits: Set) -> Result<(Set, Set)> {
    let last = exits.dim(DimType::Set)? - 1;
    let exits = exits.lower_bound_si(DimType::Set, last, 0);
    let same_outer = (0..last)
        .fold(Map::universe(exits.get_space().map_from_set()), |map, index| {
            map.equate(DimType::In, index, DimType::Out, index)
        });
    let after =
        exits.clone().apply(same_outer.clone().order_lt(DimType::In, last, DimType::Out, last));
    let until = exits.clone().apply(same_outer.order_ge(DimType::In, last, DimType::Out, last));
    let iterations = until.lower_bound_si(DimType::Set, last, 0).subtract(after).coalesce();
    Ok((iterations, exits.project_out(DimType::Set, last, 1)))
}

/// Fills in `PartialModel::domains`.
pub struct DomainBuilder<'m, 'a, 'ir> {
    pub region: &'a RegionInfo<'a, 'ir>,
    pub model: &'m mut PartialModel<'a, 'ir>,
    pub(super) open_loops: Vec<OpenLoop>,
    pub(super) data_branch_count: usize,
}

impl<'m, 'a, 'ir> DomainBuilder<'m, 'a, 'ir> {
    pub fn new(model: &'m mut PartialModel<'a, 'ir>) -> Self {
        Self { region: model.region, model, open_loops: Vec::new(), data_branch_count: 0 }
    }

    pub fn compute_domains(&mut self) -> Result<()> {
        for &block in &self.region.blocks {
            self.close_loops(Some(block))?;
            self.model.cache.clear_failures();
            if let Some(mut reached) = self.compute_block_domain(block)? {
                if self.region.cfg[block].loop_info.is_some() {
                    reached.domain = self.open_loop(block, reached.domain)?;
                }
                self.model.domains.blocks.insert(block, reached);
                self.compute_edge_domains(block)?;
            }
            self.model.domains.passed = Some(block);
        }
        self.close_loops(None)?;
        self.model.cache.clear_failures();
        if self.model.domains.edges_into(self.region.exit).is_empty() {
            return Err(RejectReason::NeverValid("a way to its end"));
        }
        Ok(())
    }

    fn compute_block_domain(&mut self, block: BlockId) -> Result<Option<BlockDomain>> {
        if block == self.region.entry {
            let start = self
                .model
                .assumptions
                .valid_params
                .clone()
                .align_params(&self.model.symbols.param_space);
            let domain = self.model.domains.add_domain(start.from_params())?;
            return Ok(Some(BlockDomain {
                domain,
                guard: None,
                dominator: None,
                joins: BTreeSet::new(),
            }));
        }
        let edges = self.model.domains.edges_into(block);
        let Some((_, first)) = edges.first() else { return Ok(None) };
        let anchor = self
            .model
            .domains
            .find_common_dominator(block, edges.iter().map(|(from, _)| *from).collect());
        let above = anchor.map(|anchor| self.model.domains.blocks[&anchor].clone());

        let mut domain = first.domain;
        if edges.iter().any(|(_, edge)| edge.domain != domain) {
            let sets = edges.iter().map(|(_, edge)| &self.model.domains.sets[edge.domain]);
            let union = sets.fold(self.model.domains.sets[domain].clone(), Set::union);
            domain = match &above {
                Some(above) if self.model.domains.sets[above.domain].is_subset(&union)? => {
                    above.domain
                }
                _ => self.model.domains.add_domain(union)?,
            };
        }

        let mut joins: BTreeSet<_> =
            edges.iter().flat_map(|(_, edge)| edge.joins.clone()).collect();
        joins.remove(&block);
        let guard = if joins.is_empty() {
            None
        } else if edges.iter().all(|(_, edge)| !edge.is_data_dependent && edge.guard == first.guard)
        {
            first.guard
        } else if anchor.is_some_and(|anchor| self.region.find_join_block(anchor) == Some(block)) {
            above.and_then(|above| above.guard)
        } else {
            Some(block)
        };
        Ok(Some(BlockDomain { domain, guard, dominator: anchor, joins }))
    }

    /// The iterations after which a loop's latch leaves it, if that is its only way out.
    pub(super) fn compute_latch_exits(&mut self, header: BlockId) -> Result<Option<Set>> {
        let cfg = self.region.cfg;
        let inside = cfg.loop_blocks(header).filter(|block| self.region.blocks.contains(block));
        let edges = inside.flat_map(|from| cfg[from].successors.iter().map(move |to| (from, *to)));
        let outward: Vec<_> = edges
            .filter(|(_, to)| {
                *to == header || self.region.is_in_region(*to) && !cfg.encloses(header, *to)
            })
            .collect();
        let [(latch, _), (other, _)] = outward[..] else { return Ok(None) };
        if latch != other || self.region.loops(latch) != self.region.loops(header) {
            return Ok(None);
        }
        let Some((tests, _)) = ok_unless_fatal(self.model.evaluator().evaluate_branch(latch))?
        else {
            return Ok(None);
        };
        match &tests[..] {
            [(again, _), (_, exit)] | [(_, exit), (again, _)] if *again == header => {
                ok_unless_fatal(self.model.symbols.build_set(exit, self.region.depth(header)))
            }
            _ => Ok(None),
        }
    }

    fn open_loop(&mut self, header: BlockId, entered: DomainId) -> Result<DomainId> {
        let depth = self.region.depth(header);
        let mut domain = add_inner_dimensions(&self.model.domains.sets[entered], depth)?
            .lower_bound_si(DimType::Set, depth - 1, 0);
        let exits = self.compute_latch_exits(header)?;
        self.open_loops.push(OpenLoop { header, entered, is_bounded: exits.is_some() });
        if let Some(exits) = exits {
            let (iterations, ends) = compute_iterations(exits)?;
            self.model.assumptions.add_assumption(
                Some(entered),
                header,
                Predicate::Within(ends),
                AssumptionKind::Termination,
            );
            domain = domain.intersect(iterations);
        }
        self.model.domains.add_domain(domain)
    }

    fn close_loops(&mut self, next: Option<BlockId>) -> Result<()> {
        let cfg = self.region.cfg;
        let has_ended =
            |open: &mut OpenLoop| next.is_none_or(|next| !cfg.encloses(open.header, next));
        while let Some(OpenLoop { header, entered, is_bounded }) = self.open_loops.pop_if(has_ended)
        {
            let is_exit = |(from, to): &(BlockId, BlockId)| {
                cfg.encloses(header, *from) && !cfg.encloses(header, *to)
            };
            let exits: Vec<_> = self.model.domains.edges.keys().copied().filter(is_exit).collect();
            let (BlockDomain { domain: first, guard, .. }, depth) =
                (self.model.domains.blocks[&header].clone(), self.region.depth(header));
            if !is_bounded {
                let sets = exits
                    .iter()
                    .map(|key| &self.model.domains.sets[self.model.domains.edges[key].domain]);
                let (iterations, ends) = compute_iterations(
                    sets.fold(Set::empty(self.model.symbols.iterator_space(depth)), Set::union),
                )?;
                self.model.assumptions.add_assumption(
                    Some(entered),
                    header,
                    Predicate::Within(ends),
                    AssumptionKind::Termination,
                );
                for set in &mut self.model.domains.sets[first..] {
                    *set = set
                        .clone()
                        .intersect(add_inner_dimensions(&iterations, set.dim(DimType::Set)?)?)
                        .coalesce();
                }
            }
            for key in &exits {
                let taken = self.model.domains.sets[self.model.domains.edges[key].domain].clone();
                let domain = if exits.len() == 1 {
                    entered
                } else {
                    self.model.domains.add_domain(taken.project_out(DimType::Set, depth - 1, 1))?
                };
                self.model
                    .domains
                    .edges
                    .entry(*key)
                    .and_modify(|edge| (edge.domain, edge.guard) = (domain, guard));
            }
            self.model.domains.closed.insert(header, entered);
        }
        Ok(())
    }
}
