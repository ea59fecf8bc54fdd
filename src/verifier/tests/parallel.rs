//! Plans in which threads would race.

use std::rc::Rc;

use crate::ir::Affine;
use crate::ir::testing::examples::{PRODUCT, SCRATCH_ROWS, STENCIL};
use crate::schedule::parallel::tests::planned;
use crate::schedule::tree::{Chunking, LoopKind, ParallelThreshold, ScheduleLoop, ScheduleTree};
use crate::verifier::{VerifierError, contraction, verify_schedule};

#[test]
fn rejects_chunks_across_a_sum() {
    let mut plan = crate::schedule::tests::planned(PRODUCT);
    let sum = plan.tree.loops().find(|header| header.kind == LoopKind::Sequential).unwrap();
    let kind = LoopKind::ParallelChunks(
        ParallelThreshold { hottest_statement: 0.into(), min_instances: 0 },
        Chunking { granularity: 1, is_even: false },
    );
    plan.tree = ScheduleLoop::new(crate::ir::Symbol::new("strip"), &sum.dimension, 32, kind)
        .around(plan.tree.clone());
    assert_eq!(verify_schedule(&plan), Err(VerifierError::Race));
}

#[test]
fn rejects_wavefronts_without_a_skew() {
    let mut plan = planned(STENCIL);
    assert_eq!(verify_schedule(&plan), Ok(()));
    let ScheduleTree::ScheduleLoop(_, inner) = &mut plan.tree else {
        panic!("the plan starts with a band")
    };
    let ScheduleTree::ScheduleLoop(rows, _) = &mut **inner else {
        panic!("the band has two loops")
    };
    rows.dimension = Rc::new(rows.dimension.keys().map(|id| (*id, Affine::dimension(1))).collect());
    assert_eq!(verify_schedule(&plan), Err(VerifierError::Race));
}

#[test]
fn rejects_one_scratch_row_for_all_threads() {
    let mut plan = planned(SCRATCH_ROWS);
    let (array, windows) = plan.allocate_buffers().unwrap().remove(0);
    assert_eq!(contraction::verify_contraction(&plan, array, &windows), Ok(()));
    plan.private_temporaries.clear();
    assert_eq!(contraction::verify_contraction(&plan, array, &windows), Err(VerifierError::Shared));
}
