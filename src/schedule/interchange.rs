//! Loop interchange: chooses the outermost loop of a cluster.

use isl_sys::{Error, Result};

use super::Scheduler;
use super::dimensions::LegalDimension;
use super::search::SearchContext;
use super::subgraph::{DependenceSubgraph, StatementSubset};
use super::transformations::Cluster;
use super::tree::{LoopKind, ScheduleDimension, ScheduleLoop, ScheduleTree};
use crate::ir::Scop;
use crate::ir::{Expr, Stride};
use crate::schedule::search::schedule_subgraph;

/// Each alternative schedules the whole cluster again, so larger clusters get none.
const MAX_SUBSETS: usize = 4;

/// The cluster with each other legal dimension outermost.
///
/// Strides alone choose the outermost loop of the untiled schedule. In a permutable band without
/// a parallel dimension, that choice also decides which dependences remain inside, and so which
/// inner loops become parallel. Only the cost of each result can tell.
pub fn propose_interchanges(
    scheduler: &mut Scheduler,
    cluster: &Cluster,
) -> Result<Vec<ScheduleTree>> {
    find_alternative_outer_dimensions(&scheduler.scop, cluster)
        .into_iter()
        .map(|dimension| {
            schedule_inside_loop(scheduler, cluster.subgraph, dimension, SearchContext::Open)
        })
        .collect()
}

/// Leaves out the dimensions of a reduction, which would keep its accumulator out of a register.
fn find_alternative_outer_dimensions<'a>(
    scop: &Scop,
    cluster: &Cluster<'a>,
) -> Vec<&'a ScheduleDimension> {
    let Cluster { subgraph, legal_dimensions, untiled } = *cluster;
    let ScheduleTree::ScheduleLoop(outermost, _) = untiled else { return Vec::new() };
    let is_permutable = legal_dimensions.len() == subgraph.hottest_subset().binding.free().count();
    let has_parallel_dimension = legal_dimensions.iter().any(|legal| legal.is_parallel);
    if !is_permutable || has_parallel_dimension || subgraph.subsets.len() > MAX_SUBSETS {
        return Vec::new();
    }
    let hottest = &scop.statements[subgraph.hottest_subset().statement];
    let alternatives = legal_dimensions.iter().filter(|legal| {
        legal.dimension != outermost.dimension
            && !hottest.accumulates_along(legal.iteration_dimension)
    });
    alternatives.map(|legal| &legal.dimension).collect()
}

/// One plain loop around whatever is best inside it.
pub fn schedule_untiled(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    legal_dimensions: &[LegalDimension],
    context: SearchContext,
) -> Result<ScheduleTree> {
    let hottest = subgraph.hottest_subset();
    let mut choices: Vec<ScheduleDimension> =
        legal_dimensions.iter().map(|legal| legal.dimension.clone()).collect();
    let source = subgraph.find_source_dimension(&scheduler.scop)?;
    if let Some(source) = source.clone() {
        let dim = hottest.binding.pivot(&source[&hottest.statement]);
        if !legal_dimensions.iter().any(|legal| Some(legal.iteration_dimension) == dim) {
            choices.insert(0, source);
        }
    }
    // A loop that fixes no dimension is a last resort: it only breaks a cycle.
    choices.retain(|dimension| {
        subgraph
            .subsets
            .iter()
            .any(|subset| subset.binding.pivot(&dimension[&subset.statement]).is_some())
    });
    let stride_cost = |dimension: &ScheduleDimension| {
        let dim = hottest.binding.pivot(&dimension[&hottest.statement]);
        dim.map_or(u32::MAX, |dim| innermost_stride_cost(&scheduler.scop, hottest, dim, context))
    };
    let dimension = choices.into_iter().rev().max_by_key(stride_cost).or(source);
    let dimension = dimension.ok_or_else(|| Error::Isl("no loop order was found".to_owned()))?;
    schedule_inside_loop(scheduler, subgraph, &dimension, context)
}

fn schedule_inside_loop(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    dimension: &ScheduleDimension,
    context: SearchContext,
) -> Result<ScheduleTree> {
    let (variable, kind) =
        (scheduler.create_loop_variable(subgraph, dimension), subgraph.classify_loop(dimension)?);
    let inner = match context {
        SearchContext::InRegisterTile | SearchContext::Cold => context,
        _ if kind == LoopKind::Independent && subgraph.spans(dimension) => SearchContext::Plain,
        _ => SearchContext::Open,
    };
    let body = schedule_subgraph(scheduler, &subgraph.fix(dimension, variable)?, inner)?;
    Ok(ScheduleLoop::new(variable, dimension, 1, kind).around(body))
}

/// How poor an innermost loop the dimension would make.
pub fn innermost_stride_cost(
    scop: &Scop,
    subset: &StatementSubset,
    dim: usize,
    context: SearchContext,
) -> u32 {
    let accesses = scop.statements[subset.statement].body.accesses();
    let stride_cost = accesses.map(|(value, array_ref)| {
        let bound = array_ref.map(|subscript| subset.binding.apply(subscript));
        let cost = match scop.arrays[array_ref.array].stride(&bound, &Expr::Dimension(dim)) {
            Stride::Bytes(0) => 0,
            Stride::Bytes(bytes) if bytes.abs() <= value.ty.bytes().into() => {
                if context == SearchContext::InRegisterTile { 3 } else { 0 }
            }
            Stride::Bytes(bytes) if bytes.abs() <= 32 => 3,
            _ => 4,
        };
        if value.is_store() { 2 * cost } else { cost }
    });
    stride_cost.sum()
}
