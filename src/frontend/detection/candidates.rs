//! The order in which regions are tried: runs of sibling loops, then single loops, then the loops
//! inside those.
//!
//! Unswitching leaves several copies of a loop, so siblings form a DAG and not a list. A run is a
//! path through it, and the heaviest comes first.

use std::collections::{BTreeMap, BTreeSet};

use inkwell::basic_block::BasicBlock;

use super::{CandidateRegion, FunctionInfo, find_reachable_blocks};
use crate::diagnostics::RejectReason;
use crate::llvm::BlockId;

/// The maximum number of loops in one run.
const MAX_RUN: usize = 12;

/// Consecutive sibling loops, by their headers, which outlive changes to other regions.
#[derive(Clone, Debug)]
pub struct Candidate<'ir> {
    headers: Vec<BasicBlock<'ir>>,
    /// Whether it lies in a loop that has been rejected.
    pub is_inner: bool,
}

enum Task<'ir> {
    /// Siblings that are yet to be put into runs.
    Siblings(Candidate<'ir>),
    Run(Candidate<'ir>),
    /// A loop with too few levels for a run, which the prefilter for single loops has accepted.
    SingleLoop(Candidate<'ir>),
}

/// The regions of one function that are yet to be tried.
pub struct Worklist<'ir> {
    tasks: Vec<Task<'ir>>,
    min_depth: usize,
}

impl<'ir> Candidate<'ir> {
    fn ids(&self, function_info: &FunctionInfo<'ir>) -> Vec<BlockId> {
        let is_fresh =
            |id: &BlockId| function_info.cfg[*id].loop_info.as_ref().is_some_and(|l| !l.is_done);
        self.headers
            .iter()
            .filter_map(|header| function_info.cfg.id(*header))
            .filter(is_fresh)
            .collect()
    }

    fn with(&self, function_info: &FunctionInfo<'ir>, ids: &[BlockId]) -> Self {
        Self {
            headers: ids.iter().map(|id| function_info.cfg[*id].ir).collect(),
            is_inner: self.is_inner,
        }
    }

    pub fn is_single_loop(&self) -> bool {
        self.headers.len() == 1
    }

    pub fn has_inlined_call(&self, function_info: &FunctionInfo<'ir>) -> bool {
        self.ids(function_info).into_iter().any(|id| function_info.has_inlined_call(id))
    }

    pub fn first_loop(&self, function_info: &FunctionInfo<'ir>) -> BlockId {
        self.ids(function_info)[0]
    }

    pub fn find_region(
        &self,
        function_info: &FunctionInfo<'ir>,
    ) -> Result<CandidateRegion, RejectReason> {
        let ids = self.ids(function_info);
        function_info.find_region_of_loops(ids[0], ids[ids.len() - 1])
    }
}

impl<'ir> Worklist<'ir> {
    /// Each candidate begins and ends with a loop that has at least `min_depth` levels, or is a
    /// promising single loop.
    pub fn new(function_info: &FunctionInfo<'ir>, min_depth: usize) -> Self {
        let headers = find_loops_at_depth(function_info, function_info.cfg.ids(), 1);
        Self { tasks: vec![Task::Siblings(Candidate { headers, is_inner: false })], min_depth }
    }

    pub fn next(&mut self, function_info: &FunctionInfo<'ir>) -> Option<Candidate<'ir>> {
        loop {
            let (Task::Siblings(loops) | Task::Run(loops) | Task::SingleLoop(loops)) =
                self.tasks.last()?;
            let (ids, loops) = (loops.ids(function_info), loops.clone());
            let min_depth = self.min_depth;
            let is_deep = |id: &BlockId| function_info.loop_nest_depth(*id) >= min_depth;
            let task = self.tasks.pop()?;
            match task {
                Task::SingleLoop(_) if !ids.is_empty() => return Some(loops),
                Task::Siblings(_) => {
                    let is_promising = |id: &&BlockId| {
                        !is_deep(id) && function_info.is_promising_single_loop(**id)
                    };
                    let create_task =
                        |id: &BlockId| Task::SingleLoop(loops.with(function_info, &[*id]));
                    let tasks: Vec<_> =
                        ids.iter().rev().filter(is_promising).map(create_task).collect();
                    self.tasks.extend(tasks);
                }
                _ => {}
            }
            let (Some(first), Some(last)) =
                (ids.iter().position(is_deep), ids.iter().rposition(is_deep))
            else {
                continue;
            };
            let ids = &ids[first..=last];
            match task {
                Task::Run(_) | Task::SingleLoop(_) => return Some(loops.with(function_info, ids)),
                Task::Siblings(_) => {
                    let runs = find_runs(function_info, ids).into_iter().rev();
                    self.tasks.extend(runs.map(|run| Task::Run(loops.with(function_info, &run))));
                }
            }
        }
    }

    /// Queues the parts of a candidate that was rejected.
    pub fn retry_parts(&mut self, function_info: &FunctionInfo<'ir>, candidate: &Candidate<'ir>) {
        match candidate.ids(function_info)[..] {
            [] => {}
            [only] => {
                let level = function_info.cfg[only].loops.len() + 1;
                let headers =
                    find_loops_at_depth(function_info, function_info.cfg.loop_blocks(only), level);
                self.tasks.push(Task::Siblings(Candidate { headers, is_inner: true }));
            }
            ref ids => {
                let halves = ids.chunks(ids.len().div_ceil(2)).rev();
                self.tasks
                    .extend(halves.map(|half| Task::Run(candidate.with(function_info, half))));
            }
        }
    }
}

fn find_loops_at_depth<'ir>(
    function_info: &FunctionInfo<'ir>,
    blocks: impl Iterator<Item = BlockId>,
    level: usize,
) -> Vec<BasicBlock<'ir>> {
    let blocks = blocks.map(|id| &function_info.cfg[id]);
    blocks
        .filter(|block| block.loop_info.is_some() && block.loops.len() == level)
        .map(|b| b.ir)
        .collect()
}

/// Covers the siblings with paths, heaviest first.
fn find_runs(function_info: &FunctionInfo, siblings: &[BlockId]) -> Vec<Vec<BlockId>> {
    let may_join =
        |id: &BlockId| siblings.len() > 1 && function_info.find_region_of_loops(*id, *id).is_ok();
    let clean: BTreeSet<_> = siblings.iter().copied().filter(may_join).collect();
    // For each loop, the weight of the heaviest path from it and the next loop on that path.
    let mut paths: BTreeMap<BlockId, (u64, Option<BlockId>)> = BTreeMap::new();
    let edges = find_run_edges(function_info, &clean);
    for &header in siblings.iter().rev() {
        let followers = edges.iter().filter(|edge| edge.0 == header).map(|edge| edge.1);
        let next = followers.max_by_key(|id| paths[id].0);
        paths.insert(
            header,
            (estimate_work(function_info, header) + next.map_or(0, |id| paths[&id].0), next),
        );
    }
    let mut starts = siblings.to_vec();
    starts.sort_by_key(|id| std::cmp::Reverse(paths[id].0));
    let mut taken = BTreeSet::new();
    let run_from = |start| -> Vec<_> {
        let path = std::iter::successors(Some(start), |id| paths[id].1);
        path.take(MAX_RUN).take_while(|id| taken.insert(*id)).collect()
    };
    starts.into_iter().map(run_from).filter(|run| !run.is_empty()).collect()
}

/// The pairs of `loops` that may be consecutive in a run. A run ends where control selects one of
/// several cases, and where they join, so that each case is planned as its own nest.
fn find_run_edges(
    function_info: &FunctionInfo,
    loops: &BTreeSet<BlockId>,
) -> Vec<(BlockId, BlockId)> {
    let edges_from = |&from: &BlockId| {
        let followers = find_followers(function_info, from).into_iter();
        followers.filter(|to| loops.contains(to)).map(move |to| (from, to))
    };
    let edges: Vec<_> = loops.iter().flat_map(edges_from).collect();
    let is_case_boundary = |&(from, to): &(BlockId, BlockId)| {
        edges.iter().any(|&(other_from, other_to)| {
            (other_from == from && is_alternative_case(function_info, to, other_to))
                || (other_to == to && is_alternative_case(function_info, from, other_from))
        })
    };
    edges.iter().copied().filter(|edge| !is_case_boundary(edge)).collect()
}

/// Whether the sibling `other` runs instead of the nest `header`, and has about as much work. A copy
/// that unswitching leaves for an empty inner loop has less.
fn is_alternative_case(function_info: &FunctionInfo, header: BlockId, other: BlockId) -> bool {
    let (first, second) = (header.min(other), header.max(other));
    let forward_successors = |id: BlockId| {
        let successors = function_info.cfg[id].successors.iter().copied();
        successors.filter(|to| id < *to && *to <= second).collect()
    };
    4 * estimate_work(function_info, other) >= 3 * estimate_work(function_info, header)
        && function_info.loop_nest_depth(header) > 1
        && !find_reachable_blocks([first], forward_successors).contains(&second)
}

/// An estimate of the work in a loop, in which depth counts most.
fn estimate_work(function_info: &FunctionInfo, header: BlockId) -> u64 {
    let blocks = function_info.cfg.loop_blocks(header).map(|id| &function_info.cfg[id]);
    let outer = function_info.cfg[header].loops.len();
    let inner = blocks.filter(|block| block.loop_info.is_some());
    inner.map(|block| 1 << (3 * (block.loops.len() - outer).min(12))).sum()
}

/// The siblings that can come next, with only harmless code between.
fn find_followers(function_info: &FunctionInfo, header: BlockId) -> Vec<BlockId> {
    let cfg = &function_info.cfg;
    let around = &cfg[header].loops[..cfg[header].loops.len() - 1];
    let is_between = |id: BlockId| {
        id > header && cfg[id].loops == around && function_info.reject_reason(id).is_none()
    };
    let next = |id| if is_between(id) { cfg[id].successors.clone() } else { Vec::new() };
    let reached = find_reachable_blocks(function_info.find_loop_exit(header), next);
    reached.into_iter().filter(|id| *id > header && cfg[*id].loop_info.is_some()).collect()
}
