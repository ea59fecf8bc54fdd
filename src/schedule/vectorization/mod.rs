//! Outer-loop vectorization: runs the iterations of one loop in lanes, whatever its body holds.
//!
//! The order of the source is kept, so no dependences are computed and nothing is scheduled. A loop
//! qualifies by how its iterations [share each array](crate::analysis::data_sharing). Its body is
//! split into vector and serial [`phases`], scratch data moves to [`lane_storage`], and the cost model
//! chooses at most one loop on each path through the nest.
//!
//! ```text
//! for (j = 0; j < m; j++) {                  for (j = 0; j + 4 <= m; j += 4) {
//!   for (i = 0; i < n; i++)                    for (i = 0; i < n; i++)
//!     t[i] = f(t[i - 1], a[j][i]);               t4[i][0:4] = f(t4[i - 1][0:4], a[j:4][i]);
//!   sum += t[n - 1];                           for (l = 0; l < 4; l++) sum += t4[n - 1][l];
//! }                                          }
//! ```

mod analysis;
mod lane_storage;
mod phases;
mod tree_builder;

use isl_sys::Result;

use super::subgraph::DependenceSubgraph;
use super::tree::{LoopKind, ScheduleTree};
use super::{Plan, SearchEnvironment};
use crate::analysis::data_sharing::classify_arrays;
use crate::analysis::loop_forest::{BodyItem, LoopSpan, list_outermost_items};
use crate::analysis::skipped_loops;
use crate::cost::{Cost, CostModel, build_profitability_check};
use crate::ir::Scop;
use crate::options::Options;
use crate::target::Target;
use crate::transforms::canonicalization;
use crate::transforms::normalization::estimate_trip_count;
use crate::transforms::statement_fusion::fuse_statements;
use analysis::LoopAnalysis;
use tree_builder::{VectorLoopBuilder, VectorShape, wrap_in_source_loop};

const VECTORIZATION: &str = "outer-loop-vectorization";

/// The numbers of vectors that may be interleaved.
const VECTOR_COUNTS: [u32; 4] = [1, 2, 4, 8];
/// Bounds the size of a body times its number of vectors.
const MAX_INTERLEAVED_INSTRUCTIONS: usize = 500;
/// More code must cost less than this fraction of what it replaces.
const MAX_COST_RATIO: f64 = 0.9;

/// The plan that vectorizes the most profitable loops of `scop`, if it has any. `scop` must be as
/// the frontend built it.
pub fn find_vectorized_plan(scop: &Scop, environment: &SearchEnvironment) -> Vec<Plan> {
    let SearchEnvironment { target, options, failures, .. } = *environment;
    let plan = failures.try_step(VECTORIZATION, options.budget(), || {
        let scop = prepare(scop)?;
        let subgraph = DependenceSubgraph::new(&scop, &[]);
        Ok(Vectorizer { scop, target, options, subgraph }.plan()?)
    });
    plan.flatten().into_iter().collect()
}

impl Plan {
    pub fn is_outer_loop_vectorized(&self) -> bool {
        self.transformations == [VECTORIZATION]
    }
}

fn prepare(scop: &Scop) -> Result<Scop> {
    let mut scop = scop.clone();
    canonicalization::simplify_domains(&mut scop)?;
    fuse_statements(&mut scop)?;
    canonicalization::simplify_context(&mut scop)?;
    scop.skips_loops = skipped_loops::rule_out_a_gain(&scop.statements.raw);
    for statement in &mut scop.statements {
        for (index, dimension) in statement.dimensions.iter_mut().enumerate() {
            dimension.trip_count = estimate_trip_count(&statement.domain, index)?;
        }
    }
    Ok(scop)
}

struct Vectorizer<'a> {
    scop: Scop,
    target: &'a Target,
    options: &'a Options,
    /// The whole nest without dependences, which gives the cost model its trip counts.
    subgraph: DependenceSubgraph,
}

/// An entry of a loop body as the source has it, and what becomes of it.
struct PlannedItem {
    source: ScheduleTree,
    choice: Choice,
    /// The estimated cycles that the choice saves in the whole nest.
    saving: f64,
}

enum Choice {
    Unchanged,
    /// The loop at this depth stays, around the choices for its body.
    Inside(usize, Vec<PlannedItem>),
    Vectorized(Box<LoopAnalysis>, VectorShape),
}

type BuildVectorLoop<'f> = &'f dyn Fn(&mut VectorLoopBuilder, VectorShape) -> Result<ScheduleTree>;

impl Vectorizer<'_> {
    fn cost_model(&self) -> CostModel<'_> {
        CostModel { scop: &self.scop, target: self.target }
    }

    fn estimate_cost(&self, tree: &ScheduleTree) -> Cost {
        self.cost_model().estimate_widened_cost(&self.subgraph, tree)
    }

    fn plan(mut self) -> Result<Option<Plan>> {
        let items = self.plan_items(list_outermost_items(&self.scop))?;
        if !has_changes(&items) {
            return Ok(None);
        }
        let source = ScheduleTree::sequence(items.iter().map(|item| item.source.clone()));
        let source_cost = self.estimate_cost(&source);
        let array_count = self.scop.arrays.len();
        let hot_path =
            self.build_items(&items, &|builder, shape| Ok(builder.build_hot_path(shape)))?;
        let cost = self.estimate_cost(&hot_path);
        let profitability_check = build_profitability_check(
            self.cost_model(),
            &self.subgraph,
            &hot_path,
            cost,
            source_cost,
        )?;
        self.scop.arrays.truncate(array_count);
        let tree = self.build_items(&items, &|builder, shape| builder.build(shape))?;
        Ok(Some(Plan {
            target: self.target.clone(),
            statements: self.scop.statements.len(),
            scop: self.scop,
            tree,
            transformations: vec![VECTORIZATION],
            decisions: Vec::new(),
            profitability_check,
            cost,
            source_cost,
            private_temporaries: Vec::new(),
        }))
    }

    fn plan_items(&mut self, items: Vec<BodyItem>) -> Result<Vec<PlannedItem>> {
        let plan_item = |item| match item {
            BodyItem::Loop(span) => self.plan_loop(&span),
            BodyItem::Statement(id) => {
                let source = ScheduleTree::leaf(&self.scop, id);
                Ok(PlannedItem { source, choice: Choice::Unchanged, saving: 0.0 })
            }
        };
        items.into_iter().map(plan_item).collect()
    }

    fn plan_loop(&mut self, span: &LoopSpan) -> Result<PlannedItem> {
        let items = self.plan_items(span.list_items(&self.scop))?;
        let analysis = LoopAnalysis::new(&self.scop, span, classify_arrays(&self.scop, span)?)?;
        let kind = match analysis.is_vectorized_by_llvm(&self.scop) {
            true => LoopKind::Vectorizable,
            false => LoopKind::Sequential,
        };
        let body = ScheduleTree::sequence(items.iter().map(|item| item.source.clone()));
        let source = wrap_in_source_loop(&self.scop, span.depth, kind, body);
        let inner_saving = has_changes(&items).then(|| items.iter().map(|item| item.saving).sum());
        let (saving, choice) = match (self.choose_shape(&analysis, &source)?, inner_saving) {
            (Some((saving, shape)), _) if Some(saving) > inner_saving => {
                (saving, Choice::Vectorized(Box::new(analysis), shape))
            }
            (_, Some(saving)) => (saving, Choice::Inside(span.depth, items)),
            _ => (0.0, Choice::Unchanged),
        };
        Ok(PlannedItem { source, choice, saving })
    }

    /// The best shape for the loop `source`, and what it saves. `None` if no shape pays.
    fn choose_shape(
        &mut self,
        analysis: &LoopAnalysis,
        source: &ScheduleTree,
    ) -> Result<Option<(f64, VectorShape)>> {
        let Some(width) = analysis.choose_width(&self.scop, self.target) else {
            return Ok(None);
        };
        if analysis.is_mostly_serial(&self.scop) && !self.options.force
            || !analysis.has_full_tiles(&self.scop, width)?
        {
            return Ok(None);
        }
        let span = &analysis.span;
        let statements = || span.statements(&self.scop);
        let size: usize = statements().map(|statement| statement.body.instructions.len()).sum();
        let trip_counts =
            statements().map(|statement| statement.dimensions[span.depth].trip_count.value());
        let trip_count = trip_counts.fold(0.0, f64::max);
        let mut best: Option<(Cost, VectorShape)> = None;
        for vector_count in VECTOR_COUNTS {
            let is_too_large = vector_count as usize * size > MAX_INTERLEAVED_INSTRUCTIONS;
            if vector_count > 1 && is_too_large || f64::from(vector_count * width) > trip_count {
                break;
            }
            let shape = VectorShape { width, vector_count };
            let cost = self.estimate_shape(analysis, source, shape);
            if best.is_some_and(|(best, _)| cost.work > MAX_COST_RATIO * best.work) {
                break;
            }
            best = Some((cost, shape));
        }
        let Some((cost, shape)) = best else { return Ok(None) };
        let source = self.wrap_in_outer_loops(span, source.clone());
        let source_cost = self.estimate_cost(&source).total();
        let pays = cost.total() < MAX_COST_RATIO * source_cost || self.options.force;
        Ok(pays.then_some((source_cost - cost.total(), shape)))
    }

    fn estimate_shape(
        &mut self,
        analysis: &LoopAnalysis,
        scalar_loop: &ScheduleTree,
        shape: VectorShape,
    ) -> Cost {
        let (array_count, scop) = (self.scop.arrays.len(), &mut self.scop);
        let tree = VectorLoopBuilder { scop, analysis, scalar_loop }.build_hot_path(shape);
        let tree = self.wrap_in_outer_loops(&analysis.span, tree);
        let cost = self.estimate_cost(&tree);
        self.scop.arrays.truncate(array_count);
        cost
    }

    fn wrap_in_outer_loops(&self, span: &LoopSpan, tree: ScheduleTree) -> ScheduleTree {
        let wrap = |body, depth| wrap_in_source_loop(&self.scop, depth, LoopKind::Sequential, body);
        (0..span.depth).rfold(tree, wrap)
    }

    fn build_items(
        &mut self,
        items: &[PlannedItem],
        build: BuildVectorLoop,
    ) -> Result<ScheduleTree> {
        let mut parts = Vec::new();
        for PlannedItem { source, choice, .. } in items {
            parts.push(match choice {
                Choice::Unchanged => source.clone(),
                Choice::Inside(depth, items) => {
                    let body = self.build_items(items, build)?;
                    wrap_in_source_loop(&self.scop, *depth, LoopKind::Sequential, body)
                }
                Choice::Vectorized(analysis, shape) => {
                    let scop = &mut self.scop;
                    build(&mut VectorLoopBuilder { scop, analysis, scalar_loop: source }, *shape)?
                }
            });
        }
        Ok(ScheduleTree::sequence(parts))
    }
}

fn has_changes(items: &[PlannedItem]) -> bool {
    items.iter().any(|item| !matches!(item.choice, Choice::Unchanged))
}
