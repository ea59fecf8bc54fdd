//! What is left when a pass fails. Each test inserts a faulty pass into the list.

use super::{LoweredPlan, PASSES, Pass, Pipeline};
use crate::diagnostics::{RejectReason, Result};
use crate::ir::testing::examples::{PRODUCT, SWEEPS};
use crate::options::Options;
use crate::schedule::tests::{avx2, model};
use crate::schedule::{Plan, find_candidate_plans};

/// Runs the pipeline on `text`, with the passes `inserted` before the pass `successor`. Also returns
/// the names of the steps that failed.
fn run_with(
    text: &str,
    successor: &str,
    inserted: &[(&'static str, Pass)],
) -> (Result<LoweredPlan>, Vec<&'static str>) {
    let index = PASSES.iter().position(|(name, _)| *name == successor).unwrap();
    let passes = [&PASSES[..index], inserted, &PASSES[index..]].concat();
    let (target, options) = (avx2(), Options::default());
    let pipeline = Pipeline { passes: &passes, ..Pipeline::new(String::new(), &target, &options) };
    let result = pipeline.run(model(text));
    (result, pipeline.failures.to_vec().iter().map(|failure| failure.step_name).collect())
}

fn uses_mechanism(plan: &Plan, mechanism: &str) -> bool {
    plan.summary().iter().any(|(name, _)| *name == mechanism)
}

#[test]
fn a_variant_that_spends_its_budget_leaves_the_next_best() {
    let reject_skewing =
        Pass::Plan(
            |_, plan| {
                if uses_mechanism(plan, "skewed") { Err(RejectReason::Budget) } else { Ok(()) }
            },
        );
    let (result, failed_steps) = run_with(SWEEPS, "lower", &[("faulty", reject_skewing)]);
    assert!(uses_mechanism(&result.unwrap().plan, "wavefront"));
    assert_eq!(failed_steps, ["faulty"]);
}

#[test]
fn a_transformation_that_the_verifier_rejects_is_left_out() {
    let corrupt_packed_plan = Pass::Plan(|_, plan| {
        if uses_mechanism(plan, "packed") {
            plan.tree = crate::schedule::tree::ScheduleTree::Sequence(vec![plan.tree.clone(); 2]);
        }
        Ok(())
    });
    let (result, failed_steps) = run_with(PRODUCT, "verify", &[("faulty", corrupt_packed_plan)]);
    assert!(!uses_mechanism(&result.unwrap().plan, "packed"));
    assert_eq!(failed_steps, ["verify"]);
}

#[test]
fn a_search_keeps_its_candidates_when_a_later_ir_pass_panics() {
    let faulty = ("faulty", Pass::Ir(|_, _| panic!("injected")));
    let (result, failed_steps) =
        run_with(PRODUCT, "scalars", &[("early", Pass::Search(find_candidate_plans)), faulty]);
    assert!(uses_mechanism(&result.unwrap().plan, "packed"));
    assert_eq!(failed_steps, ["faulty"]);
    let (result, _) = run_with(PRODUCT, "vectorize", &[faulty]);
    assert!(matches!(result, Err(RejectReason::Internal(_))));
}
