//! Separates the interior of a windowed nest from its boundaries.
//!
//! A padded convolution skips the taps outside the image: `0 <= x + b - pad < width`. The loop over
//! `b` then depends on `x`, so `x` cannot be vectorized. But for `pad <= x <= width - taps + pad` every
//! tap runs. That interior is planned afresh, and the thin boundaries become plain loops.

use isl_sys::{DimType, Result};

use super::Scheduler;
use super::dimensions::LegalDimension;
use super::search::SearchContext;
use super::subgraph::{DependenceSubgraph, StatementSubset};
use super::tree::{ScheduleDimension, ScheduleTree};
use crate::analysis::dependences::restrict_pairs;
use crate::ir::{Affine, BOUNDARY_WIDTH, BoundSet, Expr, Symbol, sets};
use crate::ir::{Scop, TripCount};
use crate::schedule::search::schedule_subgraph;

/// Stands for the value of the dimension in a margin.
fn position_symbol() -> Symbol {
    Symbol::new("#position")
}

pub fn apply_boundary_peeling(
    scheduler: &mut Scheduler,
    subgraph: &DependenceSubgraph,
    legal_dimensions: &[LegalDimension],
) -> Result<Option<ScheduleTree>> {
    let parallel: Vec<&LegalDimension> =
        legal_dimensions.iter().filter(|legal| legal.is_parallel).collect();
    let dims = subgraph.hottest_subset().binding.free().count();
    // Splitting copes better with a single window, which may be as long as the data.
    if subgraph.is_split || parallel.len() == dims || (dims == 2 && subgraph.subsets.len() == 1) {
        return Ok(None);
    }
    let (mut interior, mut boundaries) = (subgraph.clone(), Vec::new());
    for LegalDimension { dimension, .. } in parallel {
        for margin in find_margins(&scheduler.scop, &interior, dimension)? {
            let outside = -margin.clone() - 1;
            let boundary =
                interior.cut(dimension, &outside, BOUNDARY_WIDTH, &scheduler.scop.context)?;
            let inside =
                interior.cut(dimension, &margin, f64::INFINITY, &scheduler.scop.context)?;
            if !boundary.subsets.is_empty() && !inside.subsets.is_empty() {
                boundaries.push(boundary);
                interior = inside;
            }
        }
    }
    if boundaries.is_empty() {
        return Ok(None);
    }
    let boundaries = boundaries.into_iter().map(|boundary| (boundary, SearchContext::Cold));
    let mut parts = Vec::new();
    for (region, context) in [(interior, SearchContext::Open)].into_iter().chain(boundaries) {
        parts.push(ScheduleTree::Filter(
            region.subdomains(),
            Box::new(schedule_subgraph(scheduler, &region, context)?),
        ));
    }
    Ok(Some(ScheduleTree::Sequence(parts)))
}

/// What must be at least zero for all subsets to run alike along the dimension.
fn find_margins(
    scop: &Scop,
    subgraph: &DependenceSubgraph,
    dimension: &ScheduleDimension,
) -> Result<Vec<Affine>> {
    let (mut margins, mut unwindowed) = (Vec::new(), Vec::new());
    for subset in &subgraph.subsets {
        let parts = subset.subdomain.instances.basic_sets()?;
        let [convex] = parts.as_slice() else { continue };
        let mut binding = subset.binding.clone();
        let dim = binding.fix(&dimension[&subset.statement], Affine::symbol(position_symbol()));
        let Some(dim) = dim.filter(|_| convex.dim(DimType::Div) == Ok(0)) else { continue };
        let bounds: Vec<Affine> =
            sets::inequalities(convex)?.iter().map(|bound| binding.apply(bound)).collect();
        for bound in bounds.iter().filter(|bound| bound.has_symbol(position_symbol())) {
            match bound.has_dimensions() {
                true => margins.extend(bound_whole_window(scop, subset, dim, bound, &bounds)),
                false => unwindowed.push(bound.clone()),
            }
        }
    }
    // An unrolled window is statements whose ranges differ a little.
    let is_tighter = |a: &Affine, b: &Affine| a.offset_from(b).is_some_and(|gap| gap < 0);
    margins
        .extend(unwindowed.iter().filter(|a| unwindowed.iter().any(|b| is_tighter(a, b))).cloned());
    margins.retain(|margin| subgraph.fixed.0.iter().all(|(_, name)| !margin.has_symbol(*name)));
    margins.sort();
    margins.dedup_by(|later, tightest| later.offset_from(tightest).is_some());
    Ok(margins)
}

/// `bound` at the worst end of the window that it ties to `dim`, if a subscript slides along both.
fn bound_whole_window(
    scop: &Scop,
    subset: &StatementSubset,
    dim: usize,
    bound: &Affine,
    bounds: &[Affine],
) -> Option<Affine> {
    let [(window, slope)] = bound.dimensions().collect::<Vec<_>>()[..] else { return None };
    let accesses = scop.statements[subset.statement].body.accesses();
    let mut subscripts = accesses.flat_map(|(_, array_ref)| &array_ref.subscripts);
    subscripts.find(|item| item.has_dimension(dim) && item.has_dimension(window))?;
    let is_own =
        |item: &&Affine| !item.has_symbol(position_symbol()) && item.dimensions().count() == 1;
    let current: Vec<Affine> = bounds.iter().filter(is_own).cloned().collect();
    let BoundSet { lower, upper, .. } = BoundSet::along(&current, window);
    let (worst, _) = if slope > 0 { lower } else { upper }.into_iter().find(|end| end.1 == 1)?;
    Some(bound.replace(&Expr::Dimension(window), &worst))
}

impl DependenceSubgraph {
    /// The instances where `margin` is at least zero, which take at most `extent` values of a
    /// parallel dimension.
    fn cut(
        &self,
        dimension: &ScheduleDimension,
        margin: &Affine,
        extent: f64,
        context: &isl_sys::Set,
    ) -> Result<Self> {
        let (mut cut, mut members) = (self.clone(), Vec::new());
        for (index, StatementSubset { statement, subdomain: part, binding }) in
            cut.subsets.iter_mut().enumerate()
        {
            let function = &dimension[statement];
            let side = margin.replace(&Expr::Symbol(position_symbol()), function);
            let instances =
                part.instances.clone().intersect(side.nonnegative(binding.values.len()));
            part.instances = instances.coalesce().remove_redundancies();
            if let Some(dim) = binding.pivot(function) {
                part.trip_counts[dim] = part.trip_counts[dim].min(&TripCount::estimated(extent));
            }
            if !part.instances.clone().intersect_params(context).is_empty()? {
                members.push(index);
            }
        }
        let mut cut = cut.subgraph(&members);
        for edge in std::mem::take(&mut cut.edges) {
            let pairs = restrict_pairs(
                &edge.pairs,
                Some(&cut.subsets[edge.from].subdomain.instances),
                None,
            )?;
            cut.edges.extend(edge.narrowed(pairs)?);
        }
        Ok(cut)
    }
}
