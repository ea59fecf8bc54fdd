//! The candidate plans for a nest: one for each combination of the IR transformations that apply.

use isl_sys::Result;

use super::search::SearchContext;
use super::search_filter::{has_long_body, is_worth_searching};
use super::subgraph::DependenceSubgraph;
use super::tree::LoopKind;
use super::{Plan, Scheduler};
use crate::analysis::dependences::compute_dependences;
use crate::cost::{Cost, build_profitability_check, build_work_comparison};
use crate::diagnostics::{self, FailureLog, RejectReason};
use crate::ir::Scop;
use crate::options::Options;
use crate::schedule::parallel::parallelize;
use crate::schedule::search::schedule_subgraph;
use crate::schedule::source_order::build_source_schedule;
use crate::target::Target;
use crate::transforms::expansion::expand_arrays;
use crate::transforms::{layout_skewing, node_splitting};

/// What a search reads besides the IR, and where it records its failures.
#[derive(Clone, Copy)]
pub struct SearchEnvironment<'a> {
    pub target: &'a Target,
    pub options: &'a Options,
    pub failures: &'a FailureLog,
    /// The names of the transformations to leave out.
    pub disabled: &'a [&'static str],
}

/// Rewrites the storage of a normalized nest. Returns `None` if it does not apply.
type IrTransformation = fn(&Scop) -> Result<Option<Scop>>;

/// Each is tried on the input and on the results of those above it.
const IR_TRANSFORMATIONS: &[(&str, IrTransformation)] = &[
    ("node-splitting", node_splitting::split_nodes),
    ("layout-skewing", layout_skewing::skew_layouts),
];

/// A later candidate has more buffers, so its cost must be below this fraction of an earlier one's.
const MAX_COST_RATIO: f64 = 0.97;

/// The outer-loop vectorizer neither blocks for the cache nor aligns rows. For a short body, its plan
/// must be this many times cheaper than the scheduler's, and never replaces one with tiles or threads.
const VECTORIZATION_MARGIN: f64 = 1.4;

const PARALLELIZATION: &str = "parallelization";

/// A form of the nest, with the names of the transformations that produced it.
struct Variant {
    scop: Scop,
    transformations: Vec<&'static str>,
}

/// Schedules each variant of `scop`. The first plan has no optional IR transformation; if that one
/// fails, the result is empty, since the other variants are larger.
pub fn find_candidate_plans(scop: &Scop, environment: &SearchEnvironment) -> Vec<Plan> {
    // The dependences do not cover `errno`. No statement is left if all stores were dead.
    if scop.has_ordered_errno || scop.statements.is_empty() {
        return Vec::new();
    }
    let SearchEnvironment { options, failures, .. } = *environment;
    let is_requested = options.force || options.process_unprofitable || options.parallel;
    if !is_requested && !is_worth_searching(scop) {
        return Vec::new();
    }
    let schedule = |Variant { scop, transformations }| {
        let step_name = transformations.last().copied().unwrap_or("schedule");
        failures.try_step(step_name, options.budget(), || {
            Ok(Plan { transformations, ..build_plan(scop, environment)? })
        })
    };
    let mut variants = build_variants(scop, environment).into_iter();
    let Some(first) = variants.next().and_then(schedule) else { return Vec::new() };
    let source_cost = first.source_cost;
    let others = variants.filter_map(schedule).map(|plan| Plan { source_cost, ..plan });
    std::iter::once(first).chain(others).collect()
}

/// The dependences, and the plan that keeps the source's order.
fn build_source_plan(scheduler: &mut Scheduler) -> Result<(DependenceSubgraph, Plan)> {
    let subgraph = DependenceSubgraph::new(&scheduler.scop, &compute_dependences(&scheduler.scop)?);
    let tree = build_source_schedule(scheduler, &subgraph, 0)?;
    let source_cost = scheduler.cost_model().estimate_source_cost(&subgraph, &tree);
    let plan = Plan {
        scop: scheduler.scop.clone(),
        target: scheduler.target.clone(),
        statements: subgraph.subsets.len(),
        tree,
        transformations: Vec::new(),
        decisions: Vec::new(),
        profitability_check: Vec::new(),
        cost: source_cost,
        source_cost,
        private_temporaries: Vec::new(),
    };
    Ok((subgraph, plan))
}

/// Searches for the best schedule of one variant.
fn build_plan(scop: Scop, environment: &SearchEnvironment) -> Result<Plan> {
    let scheduler = &mut Scheduler::new(scop, environment);
    let (subgraph, source) = build_source_plan(scheduler)?;
    let tree = schedule_subgraph(scheduler, &subgraph, SearchContext::Open)?;
    let model = scheduler.cost_model();
    let cost = model.estimate_cost(&subgraph, &tree);
    let mut profitability_check =
        build_profitability_check(model, &subgraph, &tree, cost, source.cost)?;
    profitability_check.push(build_work_comparison(
        model,
        &subgraph,
        (&tree, cost),
        (&source.tree, source.cost),
    )?);
    let (scop, decisions) = (scheduler.scop.clone(), std::mem::take(&mut scheduler.decisions));
    let plan = Plan { scop, tree, decisions, profitability_check, cost, ..source };
    if !(environment.options.parallel && environment.target.may_allocate) {
        return Ok(plan);
    }
    let parallel = scheduler.try_transformation(PARALLELIZATION, |scheduler| {
        parallelize(scheduler, &subgraph, plan.clone())
    })?;
    Ok(parallel.unwrap_or(plan))
}

/// Scalars are always expanded. Every other change of storage yields a further variant.
fn build_variants(scop: &Scop, environment: &SearchEnvironment) -> Vec<Variant> {
    let SearchEnvironment { target, options, failures, .. } = *environment;
    let Some((mut scop, normalized)) = failures.try_step("schedule", options.budget(), || {
        let mut scop = scop.clone();
        if target.may_allocate {
            expand_arrays(&mut scop, |scop, array| scop.arrays[array].dimensions.is_empty())?;
        }
        Ok((scop.clone(), scop.normalize_domains()?))
    }) else {
        return Vec::new();
    };
    let mut variants = vec![Variant { scop: normalized, transformations: Vec::new() }];
    if !target.may_allocate {
        return variants;
    }
    // Expansion needs the source's iterators as dimensions, so it precedes normalization.
    let expanded = failures.try_step("array-expansion", options.budget(), || {
        let is_changed =
            expand_arrays(&mut scop, |scop, array| !scop.arrays[array].dimensions.is_empty())?;
        Ok(is_changed.then(|| scop.normalize_domains()).transpose()?)
    });
    let transformations = vec!["array-expansion"];
    variants.extend(expanded.flatten().map(|scop| Variant { scop, transformations }));
    for &(name, transform) in IR_TRANSFORMATIONS {
        let apply = |input: &Variant| {
            let scop =
                failures.try_step(name, options.budget(), || Ok(transform(&input.scop)?))??;
            Some(Variant { scop, transformations: [&input.transformations[..], &[name]].concat() })
        };
        let results: Vec<Variant> = variants.iter().filter_map(apply).collect();
        variants.extend(results);
    }
    variants
}

/// The index of the plan with the largest estimated gain. With tiny tiles, which exist to test
/// transformations, that of the last plan.
pub fn select_plan<'a>(plans: impl Iterator<Item = &'a Plan>, options: &Options) -> Option<usize> {
    let plans: Vec<&Plan> = plans.collect();
    let has_tiled_plan = plans.iter().any(|plan| {
        let is_tile = |kind| matches!(kind, LoopKind::CacheTile | LoopKind::TileStart);
        let has_tiles = plan.tree.loops().any(|header| is_tile(header.kind));
        !plan.is_outer_loop_vectorized() && (has_tiles || plan.tree.has_threads())
    });
    let estimate_ratio = |plan: &&Plan| {
        // The scheduler's tiles of a long body spill registers, so there the estimates decide.
        let margin = match plan.is_outer_loop_vectorized() && !has_long_body(&plan.scop) {
            true if has_tiled_plan => f64::INFINITY,
            true => VECTORIZATION_MARGIN,
            false => 1.0,
        };
        margin * plan.cost.total() / plan.source_cost.total()
    };
    let costs = plans.iter().map(estimate_ratio).enumerate();
    let best = costs.reduce(|best, next| {
        if options.tiny_tiles || next.1 < MAX_COST_RATIO * best.1 { next } else { best }
    });
    best.map(|(index, _)| index)
}

impl Plan {
    /// The cheapest candidate for `scop`, not yet verified.
    pub fn best(scop: &Scop, target: &Target, options: &Options) -> diagnostics::Result<Self> {
        let failures = &FailureLog::default();
        let mut plans = find_candidate_plans(
            scop,
            &SearchEnvironment { target, options, failures, disabled: &[] },
        );
        let best = select_plan(plans.iter(), options).map(|index| plans.swap_remove(index));
        best.ok_or_else(|| failures.main_reason().unwrap_or(RejectReason::Unprofitable))
    }

    /// The plan that keeps the source's order.
    pub fn identity(scop: &Scop, target: &Target, options: &Options) -> diagnostics::Result<Self> {
        let environment =
            SearchEnvironment { target, options, failures: &FailureLog::default(), disabled: &[] };
        Ok(build_source_plan(&mut Scheduler::new(scop.clone(), &environment))?.1)
    }

    /// The schedule transformation that was applied last, and so the first to do without.
    pub fn last_transformation(&self) -> Option<&'static str> {
        let mut decisions = self.decisions.iter().rev();
        let selected =
            decisions.find_map(|decision| Some(decision.candidates[decision.selected?].0));
        self.tree.has_threads().then_some(PARALLELIZATION).or(selected)
    }

    /// Whether the estimated gain exceeds the estimate's error.
    pub fn is_profitable(&self) -> bool {
        // Memory may be much faster than estimated, and the plan must not lose then.
        let with_fast_memory = |cost: Cost| Cost { memory: cost.memory / 3.0, ..cost }.total();
        self.cost.total() < 0.8 * self.source_cost.total()
            && self.cost.work < 1.3 * self.source_cost.work
            && with_fast_memory(self.cost) < with_fast_memory(self.source_cost)
    }
}
