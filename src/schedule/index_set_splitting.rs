//! Index-set splitting: blocks a triangular or in-place nest, and separates the interior.
//!
//! With `k` blocked in LU, each other dimension that is tied to `k` splits into the values before, inside
//! and after the block. The subsets are ordered afresh under the dependences that remain among them:
//! the diagonal block, then the two panels, then the interior, which is a plain product.

use std::collections::BTreeMap;

use isl_sys::Result;

use super::Scheduler;
use super::dimensions::LegalDimension;
use super::search::SearchContext;
use super::subgraph::{DependenceEdge, DependenceSubgraph, StatementSubset};
use super::transformations::Cluster;
use super::tree::{LoopKind, ScheduleDimension, ScheduleLoop, ScheduleTree, Subdomain};
use crate::analysis::dependences::restrict_pairs;
use crate::ir::Scop;
use crate::ir::{Affine, BoundSet, Expr};
use crate::schedule::interchange::innermost_stride_cost;
use crate::schedule::search::schedule_subgraph;

/// A multiple of every usual tile size, deep enough for a product to run at speed.
const BLOCK: i64 = 96;
/// For two dimensions, where a block only has to fill a register tile.
const NARROW_BLOCK: i64 = 16;
/// The same for lanes that load whole vectors, several of which must be under way at once.
const WIDE_BLOCK: i64 = 64;
/// A split may yield this many subsets, or `MAX_GROWTH` for each one that it starts from.
const MAX_SUBSETS: usize = 48;
const MAX_GROWTH: usize = 3;

pub fn propose_splits(scheduler: &mut Scheduler, cluster: &Cluster) -> Result<Vec<ScheduleTree>> {
    let Cluster { subgraph, legal_dimensions, .. } = *cluster;
    if subgraph.is_split {
        return Ok(Vec::new());
    }
    let (blocked, size) = choose_blocked_dimensions(&scheduler.scop, subgraph, legal_dimensions)?;
    let is_dense = |legal: &&LegalDimension| {
        legal.is_parallel
            && innermost_stride_cost(
                &scheduler.scop,
                subgraph.hottest_subset(),
                legal.iteration_dimension,
                SearchContext::Open,
            ) == 0
    };
    let wide = (size == NARROW_BLOCK && blocked.iter().all(is_dense)).then_some(WIDE_BLOCK);
    let sizes = [size].into_iter().chain(wide);
    sizes
        .filter_map(|size| split_into_blocks(scheduler, subgraph, &blocked, size).transpose())
        .collect()
}

fn split_into_blocks(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    blocked: &[&LegalDimension],
    size: i64,
) -> Result<Option<ScheduleTree>> {
    let size = if size > 1 && scheduler.options.tiny_tiles { size.min(24) / 2 } else { size };
    let extent = |legal: &&LegalDimension| {
        subgraph.hottest_subset().subdomain.trip_counts[legal.iteration_dimension].value()
    };
    if blocked.is_empty() || blocked.iter().any(|legal| extent(legal) <= size as f64) {
        return Ok(None);
    }
    let kind = if size == 1 { LoopKind::Sequential } else { LoopKind::Split };
    let headers: Vec<ScheduleLoop> = (blocked.iter())
        .map(|legal| {
            ScheduleLoop::new(
                scheduler.create_loop_variable(subgraph, &legal.dimension),
                &legal.dimension,
                size,
                kind,
            )
        })
        .collect();
    let mut inside = headers
        .iter()
        .try_fold(subgraph.clone(), |subgraph, header| one_iteration(&subgraph, header))?;
    inside.is_split = true;
    let mut origins = Vec::new();
    let mut subsets = Vec::new();
    for (index, (whole, subset)) in subgraph.subsets.iter().zip(&inside.subsets).enumerate() {
        subsets.extend(split_subset(&scheduler.scop, subgraph, whole, subset, &headers)?);
        origins.resize(subsets.len(), index);
    }
    if subsets.len() > MAX_SUBSETS.max(MAX_GROWTH * subgraph.subsets.len()) {
        return Ok(None);
    }
    let mut edges = Vec::new();
    for edge in &inside.edges {
        let parts = |origin: usize| {
            (0..subsets.len()).filter(|index| origins[*index] == origin).collect::<Vec<_>>()
        };
        for from in parts(edge.from) {
            let Some(edge) = edge.narrowed(restrict_pairs(
                &edge.pairs,
                Some(&subsets[from].subdomain.instances),
                None,
            )?)?
            else {
                continue;
            };
            for to in parts(edge.to) {
                let pairs =
                    restrict_pairs(&edge.pairs, None, Some(&subsets[to].subdomain.instances))?;
                edges.extend(
                    edge.narrowed(pairs)?
                        .map(|kept| DependenceEdge::new(from, to, kept.pairs, kept.commutes)),
                );
            }
        }
    }
    let inside = DependenceSubgraph { subsets, edges, ..inside };
    let body = ScheduleTree::Filter(
        inside.subdomains(),
        Box::new(schedule_subgraph(scheduler, &inside, SearchContext::Open)?),
    );
    Ok(Some(headers.into_iter().rfold(body, |body, header| header.around(body))))
}

/// The dimensions whose blocks free the hottest statement's accumulating dimension from its ties, and their size.
fn choose_blocked_dimensions<'w>(
    scop: &Scop,
    subgraph: &DependenceSubgraph,
    legal_dimensions: &'w [LegalDimension],
) -> Result<(Vec<&'w LegalDimension>, i64)> {
    let heaviest = subgraph.subsets.iter().filter(|subset| {
        2.0 * subset.instance_count() > subgraph.hottest_subset().instance_count()
    });
    for subset in heaviest {
        let statement = &scop.statements[subset.statement];
        let dim_of =
            |legal: &LegalDimension| subset.binding.pivot(&legal.dimension[&subset.statement]);
        for dim in subset.binding.free().filter(|dim| statement.accumulates_along(*dim)) {
            let current = legal_dimensions.iter().find(|legal| dim_of(legal) == Some(dim));
            let tied = tied_by_bounds(subset, dim)?;
            let others = legal_dimensions
                .iter()
                .filter(|legal| dim_of(legal).is_some_and(|other| tied.contains(&other)));
            let crosses = |legal: &LegalDimension| {
                !find_dims_coupled_by_subscripts(
                    scop,
                    std::slice::from_ref(subset),
                    subset,
                    &legal.dimension,
                )
                .is_empty()
            };
            return Ok(match current {
                Some(legal) if tied.is_empty() && crosses(legal) => (vec![legal], 1),
                _ if tied.is_empty() => continue,
                _ if subset.binding.free().count() == 2 => (others.collect(), NARROW_BLOCK),
                Some(legal) => (vec![legal], BLOCK),
                None => (others.collect(), BLOCK),
            });
        }
    }
    Ok((Vec::new(), 1))
}

/// The free dimensions of `subset`, but for its own along `dimension`, that take turns with that dimension
/// in a subscript of an array that the subsets write, each as a value of the dimension.
fn find_dims_coupled_by_subscripts(
    scop: &Scop,
    subsets: &[StatementSubset],
    subset: &StatementSubset,
    dimension: &ScheduleDimension,
) -> Vec<(usize, Affine)> {
    let body = |subset: &StatementSubset| &scop.statements[subset.statement].body;
    let pivot = |subset: &StatementSubset| subset.binding.pivot(&dimension[&subset.statement]);
    let subscripts = |subset: &StatementSubset, dim: usize| {
        let array_refs = body(subset).accesses().map(|(_, array_ref)| array_ref);
        let each = array_refs.flat_map(|array_ref| {
            array_ref
                .subscripts
                .iter()
                .enumerate()
                .map(|(position, item)| ((array_ref.array, position), item.clone()))
        });
        each.filter(|(_, item)| item.dimensions().eq([(dim, 1)])).collect::<Vec<_>>()
    };
    // For each such subscript, the dimension as `sign * subscript + rest`.
    let mut shared = Vec::new();
    for (item, dim) in subsets.iter().filter_map(|item| Some((item, pivot(item)?))) {
        let function = &dimension[&item.statement];
        let sign = function.coefficient(&Expr::Dimension(dim)).unwrap_or(1);
        shared.extend(
            subscripts(item, dim)
                .into_iter()
                .map(|(index, subscript)| (index, sign, function.clone() - subscript * sign)),
        );
    }
    shared.retain(|((array, _), _, rest)| {
        !rest.has_dimensions()
            && subsets
                .iter()
                .any(|item| body(item).stores().any(|array_ref| array_ref.array == *array))
    });
    let takes_turns = |dim: usize| {
        subscripts(subset, dim).into_iter().find_map(|(index, subscript)| {
            let (_, sign, rest) = shared.iter().find(|known| known.0 == index)?;
            Some((dim, subscript * *sign + rest))
        })
    };
    subset
        .binding
        .free()
        .filter(|dim| Some(*dim) != pivot(subset))
        .filter_map(takes_turns)
        .collect()
}

/// The parts of `subset`, which is `whole` within one iteration of `headers`.
fn split_subset(
    scop: &Scop,
    subgraph: &DependenceSubgraph,
    whole: &StatementSubset,
    subset: &StatementSubset,
    headers: &[ScheduleLoop],
) -> Result<Vec<StatementSubset>> {
    let function = |header: &ScheduleLoop| header.dimension[&subset.statement].clone();
    let pivots: Vec<_> =
        headers.iter().map(|header| whole.binding.pivot(&function(header))).collect();
    let rank = subset.binding.values.len();
    let mut parts = vec![subset.subdomain.clone()];
    for (header, pivot) in headers.iter().zip(&pivots) {
        let Some(pivot) = *pivot else { continue };
        // For each coupled dimension, the minimum value of the blocked one that it stands for, and how far they spread.
        let mut tied = BTreeMap::new();
        let mut elsewhere = Vec::new();
        for dim in tied_by_bounds(whole, pivot)? {
            let value =
                |position: &Affine| function(header).replace(&Expr::Dimension(pivot), position);
            let (diagonal, meetings) =
                (Affine::dimension(dim), find_bound_intersections(whole, pivot, dim)?);
            let is_near = |position: &Affine| {
                position.offset_from(&diagonal).is_some_and(|gap| gap.abs() <= 2)
            };
            if meetings.is_empty() || meetings.iter().any(is_near) {
                tied.insert(dim, (value(&diagonal), 0));
            }
            elsewhere.extend(
                meetings
                    .iter()
                    .filter(|position| !is_near(position))
                    .map(|position| (dim, (value(position), 0))),
            );
        }
        for (dim, value) in
            find_dims_coupled_by_subscripts(scop, &subgraph.subsets, whole, &header.dimension)
        {
            let gap = tied.get(&dim).and_then(|(other, _)| other.offset_from(&value));
            let gap = gap.filter(|gap| gap.abs() <= 2).unwrap_or(0);
            tied.insert(dim, (value + gap.min(0), gap.abs()));
        }
        for (dim, (min, spread)) in
            tied.into_iter().chain(elsewhere).filter(|(dim, _)| !pivots.contains(&Some(*dim)))
        {
            let offset = min - Affine::symbol(header.variable);
            let (before, after) = (-offset.clone() - spread - 1, offset - header.step);
            let inside = (-before.clone() - 1)
                .nonnegative(rank)
                .intersect((-after.clone() - 1).nonnegative(rank));
            let sides = [before.nonnegative(rank), inside, after.nonnegative(rank)];
            let mut finer = Vec::new();
            for part in &parts {
                let mut found = [const { None }; 3];
                for (kept, side) in found.iter_mut().zip(&sides) {
                    let instances = part.instances.clone().intersect(side);
                    if !instances.clone().intersect_params(&scop.context).is_empty()? {
                        *kept = Some(instances.coalesce().remove_redundancies());
                    }
                }
                let outer = part.trip_counts[dim]
                    .scale(if found[0].is_some() && found[2].is_some() { 0.5 } else { 1.0 });
                let extents =
                    [outer.clone(), part.trip_counts[dim].within_tile(header.step), outer];
                for (instances, extent) in found.into_iter().zip(extents) {
                    let mut extents = part.trip_counts.clone();
                    extents[dim] = extent;
                    finer.extend(
                        instances.map(|instances| Subdomain { instances, trip_counts: extents }),
                    );
                }
            }
            parts = finer;
        }
    }
    Ok(parts
        .into_iter()
        .map(|part| StatementSubset { subdomain: part, ..subset.clone() })
        .collect())
}

/// The subgraph within one iteration of a loop.
pub fn one_iteration(
    subgraph: &DependenceSubgraph,
    header: &ScheduleLoop,
) -> Result<DependenceSubgraph> {
    let mut inside = if header.is_point_loop() {
        subgraph.fix(&header.dimension, header.variable)?
    } else {
        subgraph.clone()
    };
    let mut slabs = Vec::new();
    for (subset, whole) in inside.subsets.iter_mut().zip(&subgraph.subsets) {
        let function = &header.dimension[&subset.statement];
        let slab = function.within(header.variable, header.step, subset.binding.values.len());
        subset.subdomain.instances = subset.subdomain.instances.clone().intersect(&slab);
        if let Some(dim) = whole.binding.pivot(function) {
            subset.subdomain.trip_counts[dim] =
                subset.subdomain.trip_counts[dim].within_tile(header.step);
        }
        slabs.push(slab);
    }
    for edge in std::mem::take(&mut inside.edges) {
        inside.edges.extend(edge.narrowed(restrict_pairs(
            &edge.pairs,
            Some(&slabs[edge.from]),
            Some(&slabs[edge.to]),
        )?)?);
    }
    Ok(inside)
}

/// The other free dimensions whose bounds involve `dim`, directly or through each other.
pub fn tied_by_bounds(subset: &StatementSubset, dim: usize) -> Result<Vec<usize>> {
    let bounds = subset.bounds()?;
    let mut tied = vec![dim];
    while let Some(next) = subset.binding.free().find(|other| {
        let ties = |bound: &Affine| {
            bound.has_dimension(*other) && tied.iter().any(|item| bound.has_dimension(*item))
        };
        !tied.contains(other) && bounds.iter().any(ties)
    }) {
        tied.push(next);
    }
    Ok(tied.split_off(1))
}

/// The values of the dimension `pivot`, in terms of `dim`, at which a bound on the two is reached.
fn find_bound_intersections(
    subset: &StatementSubset,
    pivot: usize,
    dim: usize,
) -> Result<Vec<Affine>> {
    let mut bounds = subset.bounds()?;
    bounds.retain(|bound| bound.has_dimension(dim) && bound.dimensions().count() == 2);
    let BoundSet { lower, upper, .. } = BoundSet::along(&bounds, pivot);
    let ends = lower.into_iter().chain(upper).filter(|(_, factor)| *factor == 1);
    let mut found: Vec<Affine> = ends.map(|(end, _)| end).collect();
    found.sort();
    found.dedup();
    Ok(found)
}
