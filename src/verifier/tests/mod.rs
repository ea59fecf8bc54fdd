//! Illegal plans, each a legal one with one thing changed.

mod buffers;
mod parallel;
mod speculation;
mod storage;

use std::rc::Rc;

use super::{VerifierError, verify_schedule};
use crate::ir::Affine;
use crate::ir::testing::examples::{SOLVE, SWEEP, ZEROED_PRODUCT};
use crate::schedule::tests::planned;
use crate::schedule::tree::{LoopKind, Remainder, ScheduleTree};

/// Applies `mutate` to each node in turn until it reports a change, and expects `error`.
#[track_caller]
fn assert_rejected(text: &str, error: VerifierError, mutate: impl Fn(&mut ScheduleTree) -> bool) {
    fn visit(tree: &mut ScheduleTree, mutate: &impl Fn(&mut ScheduleTree) -> bool) -> bool {
        mutate(tree) || tree.children_mut().into_iter().any(|child| visit(child, mutate))
    }
    let mut plan = planned(text);
    assert_eq!(verify_schedule(&plan), Ok(()));
    assert!(visit(&mut plan.tree, &mutate), "the plan has no such node");
    assert_eq!(verify_schedule(&plan), Err(error));
}

#[test]
fn rejects_reversed_reduction() {
    assert_rejected(ZEROED_PRODUCT, VerifierError::Order, |tree| match tree {
        ScheduleTree::ScheduleLoop(header, _) if header.kind == LoopKind::Sequential => {
            header.dimension =
                Rc::new(header.dimension.iter().map(|(id, item)| (*id, -item.clone())).collect());
            true
        }
        _ => false,
    });
}

#[test]
fn rejects_initialization_after_its_use() {
    assert_rejected(ZEROED_PRODUCT, VerifierError::Order, |tree| match tree {
        ScheduleTree::Sequence(parts) => {
            parts.reverse();
            true
        }
        _ => false,
    });
}

#[test]
fn rejects_sequential_loop_called_independent() {
    assert_rejected(ZEROED_PRODUCT, VerifierError::Race, |tree| match tree {
        ScheduleTree::ScheduleLoop(header, _) if header.kind == LoopKind::Sequential => {
            header.kind = LoopKind::Independent;
            true
        }
        _ => false,
    });
}

#[test]
fn rejects_missing_loop() {
    assert_rejected(ZEROED_PRODUCT, VerifierError::Coverage, |tree| match tree.clone() {
        ScheduleTree::ScheduleLoop(header, body) if header.kind == LoopKind::Independent => {
            *tree = *body;
            true
        }
        _ => false,
    });
}

#[test]
fn rejects_missing_subdomain() {
    assert_rejected(SWEEP, VerifierError::Coverage, |tree| match tree {
        ScheduleTree::Sequence(parts) => parts.pop().is_some(),
        _ => false,
    });
}

#[test]
fn rejects_subdomain_that_runs_twice() {
    assert_rejected(SWEEP, VerifierError::Coverage, |tree| match tree {
        ScheduleTree::Sequence(parts) => {
            parts.push(parts[0].clone());
            true
        }
        _ => false,
    });
}

#[test]
fn rejects_front_that_is_too_flat() {
    assert_rejected(SWEEP, VerifierError::Order, |tree| {
        let ScheduleTree::RegisterTile(_, body) = tree else { return false };
        let ScheduleTree::ScheduleLoop(front, _) = &mut **body else { return false };
        front.dimension =
            Rc::new(front.dimension.keys().map(|id| (*id, Affine::dimension(1))).collect());
        true
    });
}

#[test]
fn rejects_vector_lanes_that_depend_on_each_other() {
    assert_rejected(SWEEP, VerifierError::Race, |tree| match tree {
        ScheduleTree::RegisterTile(tile, _) => {
            tile.dimensions[0].width = 2;
            true
        }
        _ => false,
    });
}

#[test]
fn rejects_empty_lanes_on_the_users_array() {
    assert_rejected(ZEROED_PRODUCT, VerifierError::Padding, |tree| match tree {
        ScheduleTree::RegisterTile(tile, _) => {
            tile.remainder = Remainder::Padded;
            true
        }
        _ => false,
    });
}

#[test]
fn rejects_panel_that_is_not_copied_back() {
    assert_rejected(SOLVE, VerifierError::StaleValue, |tree| match tree {
        ScheduleTree::LocalBuffer(local, _) => local.copy_out.take().is_some(),
        _ => false,
    });
}

#[test]
fn rejects_panel_whose_elements_are_also_used_in_place() {
    let original = planned(SOLVE).scop.statements.raw.remove(0).body;
    assert_rejected(SOLVE, VerifierError::StaleValue, |tree| match tree {
        ScheduleTree::LocalBuffer(local, body) if local.copy_out.is_some() => {
            body.for_each_leaf(&Default::default(), &mut |leaf, _| {
                leaf.body = Rc::new(original.clone())
            });
            true
        }
        _ => false,
    });
}
