//! The table of schedule transformations, and the choice among their candidates.
//!
//! A transformation takes a [`Cluster`] and returns schedule trees for it. It may call the search
//! on a part of the cluster, which is how transformations compose: index-set splitting leaves an
//! interior that register tiling then takes.

use isl_sys::Result;

use super::dimensions::LegalDimension;
use super::search::SearchContext;
use super::subgraph::DependenceSubgraph;
use super::tree::ScheduleTree;
use super::{
    Scheduler, index_set_splitting, interchange, register_tiling, time_tiling, unroll_and_jam,
    wavefront,
};
use crate::cost::Cost;

const TRANSFORMATIONS: &[(&str, Trigger, Propose)] = &[
    ("register-tiling", Trigger::OpenContext, register_tiling::propose_register_tile),
    ("wavefront", Trigger::OpenContext, wavefront::propose_wavefront),
    ("index-set-splitting", Trigger::OpenContext, index_set_splitting::propose_splits),
    ("time-tiling", Trigger::Always, time_tiling::propose_time_tile),
    ("unroll-and-jam", Trigger::Always, unroll_and_jam::propose_unroll_and_jam),
    ("cache-tiling", Trigger::NoCandidate, unroll_and_jam::propose_cache_tile),
    ("interchange", Trigger::NoCandidate, interchange::propose_interchanges),
];

/// The fraction of the untiled schedule's work that a candidate must save, since it is more code.
const MIN_SAVING: f64 = 0.12;

/// Returns legal schedules for the cluster; none if the transformation does not apply.
type Propose = fn(&mut Scheduler, &Cluster) -> Result<Vec<ScheduleTree>>;

/// When a transformation is tried.
enum Trigger {
    Always,
    /// Only in [`SearchContext::Open`]; elsewhere it has been tried on an enclosing cluster.
    OpenContext,
    /// Only if the transformations above it have no candidate.
    NoCandidate,
}

/// Statements that share their outermost loop.
#[derive(Clone, Copy)]
pub struct Cluster<'a> {
    pub subgraph: &'a DependenceSubgraph,
    pub legal_dimensions: &'a [LegalDimension],
    /// One loop around the best schedule for its body.
    pub untiled: &'a ScheduleTree,
}

pub struct TreeCandidate {
    transformation: &'static str,
    tree: ScheduleTree,
    cost: Cost,
}

impl TreeCandidate {
    pub fn new(
        scheduler: &Scheduler,
        subgraph: &DependenceSubgraph,
        transformation: &'static str,
        tree: ScheduleTree,
    ) -> Self {
        Self { transformation, cost: scheduler.cost_model().estimate_cost(subgraph, &tree), tree }
    }
}

/// One choice of the search, for `-lory-print-after`.
#[derive(Clone, Debug)]
pub struct Decision {
    pub statement_names: Vec<String>,
    /// The number of loops around the cluster.
    pub depth: usize,
    pub untiled_cost: Cost,
    /// Each candidate's transformation and cost.
    pub candidates: Vec<(&'static str, Cost)>,
    /// An index into `candidates`, or `None` for the untiled schedule.
    pub selected: Option<usize>,
}

/// The candidates of all transformations, except those that fail.
pub fn collect_candidates(
    scheduler: &mut Scheduler,
    cluster: &Cluster,
    context: SearchContext,
) -> Result<Vec<TreeCandidate>> {
    let mut candidates = Vec::new();
    for (name, trigger, propose) in TRANSFORMATIONS {
        let is_triggered = match trigger {
            Trigger::Always => true,
            Trigger::OpenContext => context == SearchContext::Open,
            Trigger::NoCandidate => candidates.is_empty(),
        };
        if is_triggered {
            let proposed = scheduler.try_transformation(name, |scheduler| {
                let trees = propose(scheduler, cluster)?.into_iter();
                Ok(trees
                    .map(|tree| TreeCandidate::new(scheduler, cluster.subgraph, name, tree))
                    .collect::<Vec<_>>())
            })?;
            candidates.extend(proposed.into_iter().flatten());
        }
    }
    Ok(candidates)
}

/// The cheapest candidate that saves enough over `untiled`, or else `untiled`.
pub fn select_cheapest(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    untiled: ScheduleTree,
    mut candidates: Vec<TreeCandidate>,
) -> ScheduleTree {
    if candidates.is_empty() {
        return untiled;
    }
    let untiled_cost = scheduler.cost_model().estimate_cost(subgraph, &untiled);
    // Tiny tiles never save anything; they exist for tests.
    let saves_enough = |cost: Cost| {
        let saving = untiled_cost.total() - cost.total();
        scheduler.options.tiny_tiles
            || saving > MIN_SAVING * untiled_cost.work
            || (saving > 0.0 && cost.work < (1.0 - MIN_SAVING) * untiled_cost.work)
    };
    let selected = (0..candidates.len())
        .filter(|index| saves_enough(candidates[*index].cost))
        .min_by(|a, b| candidates[*a].cost.total().total_cmp(&candidates[*b].cost.total()));
    let statements = subgraph.statements().into_iter();
    scheduler.decisions.push(Decision {
        statement_names: statements.map(|id| scheduler.scop.statements[id].name.clone()).collect(),
        depth: subgraph.fixed.0.len(),
        untiled_cost,
        candidates: candidates
            .iter()
            .map(|candidate| (candidate.transformation, candidate.cost))
            .collect(),
        selected,
    });
    selected.map_or(untiled, |index| candidates.swap_remove(index).tree)
}
