//! The iteration domains of blocks and edges.

mod branches;
pub mod builder;
pub mod loop_copies;
mod nonempty_loops;

use std::collections::{BTreeMap, BTreeSet};

use index_vec::{IndexVec, define_index_type};
use inkwell::values::InstructionOpcode as LlvmOpcode;
use isl_sys::Set;

use super::MAX_CASES;
use super::detection::find_reachable_blocks;
use super::region::RegionInfo;
use super::symbols::polynomial::{Polynomial, Variable};
use crate::diagnostics::{RejectReason, Result};
use crate::llvm::{BlockId, Value, instructions};

/// A value that a PHI receives, and the block that it comes from.
pub type Incoming<'ir> = (Value<'ir>, BlockId);

/// An innermost loop as several.
#[derive(Clone)]
pub struct DelinearizedLoop {
    pub domain: DomainId,
    pub extra_loops: usize,
    /// The old iterator in terms of the new ones.
    pub index: Polynomial,
}

define_index_type! { pub struct DomainId = u32; }

/// A block that runs.
#[derive(Clone, Debug)]
pub struct BlockDomain {
    pub domain: DomainId,
    /// A block that runs exactly when this one does. `None` if the domain alone decides.
    pub guard: Option<BlockId>,
    /// Its dominator along the edges that are taken.
    dominator: Option<BlockId>,
    /// Where the branches on data that came before join again.
    pub joins: BTreeSet<BlockId>,
}

/// An edge that is taken. Its domain has the iterators of the loops that it stays in.
#[derive(Clone, Debug)]
pub struct EdgeDomain {
    pub domain: DomainId,
    /// Whether data decides between it and its source's other edges.
    pub is_data_dependent: bool,
    pub guard: Option<BlockId>,
    pub joins: BTreeSet<BlockId>,
}

/// The iterations in which each block executes and each edge is taken.
pub struct BlockDomains<'a, 'ir> {
    region: &'a RegionInfo<'a, 'ir>,
    pub sets: IndexVec<DomainId, Set>,
    pub blocks: BTreeMap<BlockId, BlockDomain>,
    pub edges: BTreeMap<(BlockId, BlockId), EdgeDomain>,
    /// The loops that have been passed, and where each is entered.
    pub closed: BTreeMap<BlockId, DomainId>,
    pub delinearized: BTreeMap<BlockId, DelinearizedLoop>,

    /// The edges of the blocks up to this one are known.
    passed: Option<BlockId>,
}

impl<'a, 'ir> BlockDomains<'a, 'ir> {
    pub fn new(region: &'a RegionInfo<'a, 'ir>) -> Self {
        let (sets, blocks, edges, closed, delinearized) = Default::default();
        Self { region, sets, blocks, edges, closed, delinearized, passed: None }
    }

    /// What a PHI receives over the region's edges that may be taken, in the order of the blocks.
    pub fn incoming(&self, phi: Value<'ir>, block: BlockId) -> Vec<Incoming<'ir>> {
        let located = phi
            .incoming()
            .into_iter()
            .filter_map(|(value, from)| Some((value, self.region.cfg.id(from)?)));
        let mut found: Vec<_> = located.filter(|(_, from)| self.may_take(*from, block)).collect();
        found.sort_by_key(|(_, from)| *from);
        found.dedup();
        found
    }

    pub fn delinearized_loop(&self, block: BlockId) -> Option<&DelinearizedLoop> {
        self.delinearized.get(self.region.loops(block).last()?)
    }

    /// A polynomial in the iterators of a block's loops, in those of its statements.
    pub fn substitute_delinearized_iterators(
        &self,
        polynomial: &Polynomial,
        block: BlockId,
    ) -> Result<Polynomial> {
        let Some(delinearized) = self.delinearized_loop(block) else {
            return Ok(polynomial.clone());
        };
        if polynomial.variables().any(|variable| matches!(variable, Variable::Piece(_))) {
            return Err(RejectReason::CrossesRows);
        }
        Ok(polynomial
            .substitute(Variable::Iterator(self.region.depth(block) - 1), &delinearized.index))
    }

    pub fn domain(&self, block: BlockId) -> &Set {
        &self.sets[self.blocks[&block].domain]
    }

    /// Whether an edge is taken, or is not yet known not to be.
    fn may_take(&self, from: BlockId, to: BlockId) -> bool {
        self.region.blocks.contains(&from)
            && (Some(from) > self.passed || self.edges.contains_key(&(from, to)))
    }

    /// The forward edges that lead to a block.
    pub fn edges_into(&self, block: BlockId) -> Vec<(BlockId, EdgeDomain)> {
        let sources = self.region.cfg[block]
            .predecessors
            .iter()
            .filter(|from| **from < block || block == self.region.exit);
        sources.filter_map(|from| Some((*from, self.edges.get(&(*from, block))?.clone()))).collect()
    }

    fn add_domain(&mut self, set: Set) -> Result<DomainId> {
        let set = set.coalesce();
        RejectReason::check_limit(
            "cases in the conditions around one statement",
            set.n_basic_set()?,
            2 * MAX_CASES,
        )?;
        Ok(self.sets.push(set))
    }

    /// The nearest block that all these come from, in the loop where the edges to `block` run.
    fn find_common_dominator(
        &self,
        block: BlockId,
        mut sources: BTreeSet<BlockId>,
    ) -> Option<BlockId> {
        let loops = self.region.loops(block);
        let level = loops.strip_suffix(&[block]).unwrap_or(loops);
        loop {
            let last = sources.pop_last()?;
            if sources.is_empty() && self.region.loops(last) == level {
                return Some(last);
            }
            sources.insert(self.blocks[&last].dominator?);
        }
    }

    /// The instructions of the blocks that run, in order.
    pub fn live_instructions(&self) -> Vec<(BlockId, Value<'ir>)> {
        let of = |block: BlockId| instructions(self.region.cfg[block].ir).map(move |i| (block, i));
        self.blocks.keys().copied().flat_map(of).collect()
    }

    /// The instructions whose values are used after the region, other than by the exit's PHIs.
    pub fn find_escaping_values(&self) -> Vec<Value<'ir>> {
        let (cfg, exit) = (self.region.cfg, self.region.exit);
        let is_later =
            |from: BlockId| move |to: &BlockId| *to > from && !self.region.blocks.contains(to);
        let later =
            |from: BlockId| cfg[from].successors.iter().copied().filter(is_later(from)).collect();
        let after = std::cell::LazyCell::new(|| find_reachable_blocks([exit], later));
        let is_after = |block: Option<BlockId>| {
            block.is_some_and(|b| !self.region.blocks.contains(&b) && after.contains(&b))
        };
        let is_used_after = |value: Value<'ir>, user: Value<'ir>| match user.is(LlvmOpcode::Phi) {
            true => user
                .incoming()
                .iter()
                .any(|(incoming, from)| *incoming == value && is_after(cfg.id(*from))),
            false => is_after(cfg.defining_block(user)),
        };
        let candidates =
            self.live_instructions().into_iter().filter(|(block, _)| cfg.dominates(*block, exit));
        candidates
            .map(|(_, value)| value)
            .filter(|value| value.users().iter().any(|user| is_used_after(*value, *user)))
            .collect()
    }
}
