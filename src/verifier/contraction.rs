//! Checks the storage that each temporary was given.
//!
//! A storage range that moves with some loops holds the elements of one iteration of those. So each iteration
//! must stay inside its storage range, and must load nothing that another stored.

use super::flow::{AccessEvent, AccessOverlap, is_fresh};
use super::{VerifierError, VerifierResult, require};
use crate::ir::{Affine, ArrayId, StmtId};
use crate::schedule::tree::{RegisterTile, Remainder, ScheduleLoop, ScheduleTree};
use crate::schedule::{Plan, StorageRange};

/// `ranges` has one entry for each dimension of the temporary `array`.
pub fn verify_contraction(plan: &Plan, array: ArrayId, ranges: &[StorageRange]) -> VerifierResult {
    let scop = &plan.scop;
    let mut events = Vec::new();
    for statement in scop.statements.iter_enumerated().take(plan.statements) {
        let values = statement.1.body.instructions.iter_enumerated();
        let accesses = values.filter(|(_, value)| {
            value.array_ref().is_some_and(|array_ref| array_ref.array == array)
        });
        events
            .extend(accesses.filter_map(|value| AccessEvent::of(statement, value, &scop.context)));
    }
    let mut loops =
        find_enclosing_loops(&plan.tree, &|id| events.iter().any(|event| event.site.0 == id));
    let moves =
        |header: &ScheduleLoop| ranges.iter().any(|item| item.start.has_symbol(header.variable));
    let innermost = loops.iter().rposition(|header| moves(header));
    // Each thread has a storage range of its own exactly if the storage range moves among the threads.
    let parallel_loops = || plan.private_temporaries.iter().filter(|pair| pair.0 == array);
    let is_private =
        |header: &&ScheduleLoop| parallel_loops().any(|(_, variable)| *variable == header.variable);
    loops.truncate(innermost.max(loops.iter().rposition(is_private)).map_or(0, |index| index + 1));
    let shared: Vec<_> =
        loops.iter().copied().filter(|item| item.kind.parallel_threshold().is_some()).collect();
    require(
        shared.len() == parallel_loops().count() && shared.iter().all(is_private),
        VerifierError::Shared,
    )?;
    let is_around = |header: &ScheduleLoop| loops.iter().any(|item| std::ptr::eq(*item, header));
    require(
        plan.tree.loops().all(|header| is_around(header) || !moves(header)),
        VerifierError::Shared,
    )?;

    let iteration = |event: &AccessEvent| {
        loops.iter().fold(event.instances.clone(), |instances, header| {
            let (function, rank) = (&header.dimension[&event.site.0], event.statement.rank());
            instances.intersect(function.within(header.variable, header.step, rank))
        })
    };
    let iterations: Vec<_> = events.iter().map(iteration).collect();
    for (event, instances) in events.iter().zip(&iterations) {
        require(ranges.len() == event.location.subscripts.len(), VerifierError::Shared)?;
        for (subscript, range) in event.location.subscripts.iter().zip(ranges) {
            let offset = subscript.clone() - &range.start;
            for outside in [-offset.clone() - 1, offset - Affine::from(&range.length)] {
                let outside = outside.nonnegative(event.statement.rank());
                require(instances.is_disjoint(&outside)?, VerifierError::Shared)?;
            }
        }
    }
    let with_iterations = || events.iter().zip(&iterations).filter(|_| !loops.is_empty());
    for (load, instances) in with_iterations().filter(|(event, _)| !event.is_store) {
        let load = AccessEvent { instances: instances.clone(), ..load.clone() };
        let elements = load.build_relation(load.location).reverse();
        let stores = with_iterations().filter(|(event, _)| event.is_store);
        let overlaps = stores.map(|(store, instances)| {
            let all = store.build_relation(store.location).apply_range(&elements);
            let same_location = all.clone().intersect_domain(instances);
            AccessOverlap { store, same_location, other_location: all.subtract_domain(instances) }
        });
        require(is_fresh(&load, &overlaps.collect::<Vec<_>>(), None)?, VerifierError::Shared)?;
    }
    Ok(())
}

/// The loops around all leaves of the statements that `is_user` picks, and around their copies and
/// remainders, outermost first.
fn find_enclosing_loops<'t>(
    mut tree: &'t ScheduleTree,
    is_user: &impl Fn(StmtId) -> bool,
) -> Vec<&'t ScheduleLoop> {
    let mut loops = Vec::new();
    loop {
        match tree {
            ScheduleTree::ScheduleLoop(header, _) => loops.push(header),
            ScheduleTree::LocalBuffer(..)
            | ScheduleTree::RegisterTile(
                RegisterTile { remainder: Remainder::Separate(_), .. },
                _,
            ) => return loops,
            _ => {}
        }
        let uses = |child: &&ScheduleTree| child.leaves().any(|leaf| is_user(leaf.statement));
        match tree.children().iter().filter(uses).collect::<Vec<_>>().as_slice() {
            [only] => tree = only,
            _ => return loops,
        }
    }
}
