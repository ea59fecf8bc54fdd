//! Regions as the passes with Polly's names find them: the largest single-entry, single-exit
//! regions that have a model, whether or not they hold a loop.

use std::collections::BTreeSet;

use super::{CandidateRegion, FunctionInfo};
use crate::diagnostics::RejectReason;
use crate::llvm::{BlockId, Region, RegionTree};

/// The largest regions that `accept` takes, with what it made of each, in the order of the code.
pub fn find_maximal_regions<T>(
    function_info: &FunctionInfo,
    mut accept: impl FnMut(&CandidateRegion) -> Result<T, RejectReason>,
) -> Vec<(CandidateRegion, T)> {
    let (cfg, tree) = (&function_info.cfg, RegionTree::new(&function_info.function));
    let children = |region| {
        let mut children: Vec<_> = Region::children(region).collect();
        children.sort_by_key(|child| std::cmp::Reverse(cfg.id(child.entry())));
        children
    };
    let (mut pending, mut taken, mut found) = (children(tree.top()), BTreeSet::new(), Vec::new());
    while let Some(region) = pending.pop() {
        let Some(entry) = cfg.id(region.entry()).filter(|entry| !taken.contains(entry)) else {
            continue;
        };
        let mut try_extent = |(exit, blocks): &(BlockId, BTreeSet<BlockId>)| {
            let region =
                function_info.find_region(entry, *exit, |block| blocks.contains(&block)).ok()?;
            let has_whole_loops = region.blocks.iter().all(|block| {
                cfg[*block].loops.starts_with(&cfg[entry].loops[..region.outer_depth])
            });
            let built = (has_whole_loops
                && cfg[entry].loops[..region.outer_depth]
                    .iter()
                    .all(|outer| cfg.encloses(*outer, *exit)))
            .then(|| accept(&region))?;
            Some((region, built.ok()?))
        };
        match list_extents(function_info, &tree, region).iter().rev().find_map(&mut try_extent) {
            Some((region, built)) => {
                taken.extend(region.blocks.iter().copied());
                found.push((region, built));
            }
            None => pending.extend(children(region)),
        }
    }
    found
}

/// The exit and the blocks of a region, and then of each larger one that it and its followers make.
fn list_extents<'ir>(
    function_info: &FunctionInfo<'ir>,
    tree: &RegionTree<'_, 'ir>,
    region: Region<'_, 'ir>,
) -> Vec<(BlockId, BTreeSet<BlockId>)> {
    let cfg = &function_info.cfg;
    let extent = |region: Region<'_, 'ir>| {
        Some((
            cfg.id(region.exit()?)?,
            cfg.ids().filter(|id| region.contains(cfg[*id].ir)).collect::<BTreeSet<_>>(),
        ))
    };
    let grow = |(exit, blocks): &(BlockId, BTreeSet<BlockId>)| {
        let around = std::iter::successors(tree.region_of(cfg[*exit].ir), |region| region.parent());
        let follower = around.take_while(|region| region.entry() == cfg[*exit].ir).last();
        let (next, mut more) = match (follower, &cfg[*exit].successors[..]) {
            (Some(follower), _) => extent(follower)?,
            (None, [only]) => (*only, BTreeSet::from([*exit])),
            _ => return None,
        };
        more.extend(blocks);
        let is_entered_once = cfg[*exit].predecessors.iter().all(|from| more.contains(from));
        (is_entered_once && !more.contains(&next) && function_info.reject_reason(*exit).is_none())
            .then_some((next, more))
    };
    std::iter::successors(extent(region), grow).collect()
}
