//! The planner on models written as text.

use super::Plan;
use crate::ir::Scop;
use crate::ir::testing::examples::{
    FACTORIZATION, PIVOTS, SCRATCH_PRODUCT, STENCIL, SWEEP, SWEEPS,
};
use crate::ir::testing::scop;
use crate::options::Options;
use crate::target::Target;

pub fn avx2() -> Target {
    let [l1_bytes, l2_bytes, l3_bytes] = crate::target::cache_bytes(["znver3"]);
    Target {
        vector_bytes: 32,
        vector_registers: 16,
        has_fma: true,
        fused_types: crate::target::FloatTypes { f32: true, f64: true },
        excess_precision_types: crate::target::FloatTypes::default(),
        masked_stores: [false, false, true, true],
        has_fast_masked_stores: false,
        has_cross_lane_shuffles: false,
        added_features: &[],
        baseline: None,
        l1_bytes,
        l2_bytes,
        l3_bytes,
        may_allocate: true,
    }
}

pub fn model(text: &str) -> Scop {
    let mut model = scop("n, m, p, steps", text);
    crate::pipeline::prepare_for_scheduling(&mut model).expect("the IR passes succeed");
    model
}

pub fn planned(text: &str) -> Plan {
    Plan::best(&model(text), &avx2(), &Options::default()).expect("the nest has a plan")
}

/// The plan passes the checker, can be lowered, and uses each of the mechanisms.
#[track_caller]
fn check(text: &str, mechanisms: &[&str]) {
    let plan = planned(text);
    let used: Vec<_> = plan.summary().into_iter().map(|(mechanism, _)| mechanism).collect();
    let (plan, program) =
        crate::pipeline::prepare(&model(text), plan).expect("the plan is legal and can be lowered");
    println!("{}", crate::loop_ast::listing(&plan.scop, &program));
    assert!(plan.is_profitable(), "{:?} against {:?}", plan.cost, plan.source_cost);
    assert!(mechanisms.iter().all(|mechanism| used.contains(mechanism)), "{used:?}");
}

#[test]
fn a_product_with_an_epilogue_is_packed() {
    let text = "
        for i: 0 <= i < n
          for j: 0 <= j < m
            sum = 0
            for k: 0 <= k < p
              sum = sum + A[i, k] * B[j, k]
            C[i, j] = $alpha * sum + C[i, j]";
    check(text, &["expanded", "distributed", "cache-tiled", "packed", "vectorized"]);
}

#[test]
fn a_factorization_is_split() {
    check(FACTORIZATION, &["split", "packed", "vectorized"]);
}

#[test]
fn a_scratch_row_is_expanded() {
    check(SCRATCH_PRODUCT, &["expanded", "packed"]);
}

#[test]
fn two_passes_over_a_matrix_are_fused() {
    let text = "
        for i: 0 <= i < n
          for j: 0 <= j < n
            X[i] = X[i] + A[i, j] * U[j]
        for i: 0 <= i < n
          for j: 0 <= j < n
            Y[i] = Y[i] + A[j, i] * V[j]";
    check(text, &["fused", "vectorized"]);
}

#[test]
fn a_stencil_is_time_tiled() {
    check(STENCIL, &["time-tiled"]);
}

#[test]
fn a_sweep_runs_as_a_wavefront() {
    check(SWEEP, &["wavefront"]);
}

#[test]
fn a_single_pass_is_left_alone() {
    let text = "
        for i: 0 <= i < n
          for j: 0 <= j < n
            B[i, j] = A[i, j] + C[j]";
    assert!(!planned(text).is_profitable());
}

#[test]
fn pivots_are_copied_so_that_the_rest_is_a_product() {
    check(PIVOTS, &["expanded", "split", "packed"]);
}

#[test]
fn a_repeated_sweep_runs_on_a_sheared_copy() {
    check(SWEEPS, &["expanded"]);
}
