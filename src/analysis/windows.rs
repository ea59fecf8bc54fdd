//! Windows: in a sum over `in[y + a][x + b]`, the dimensions `a` and `b` are a filter's taps.

use std::collections::BTreeMap;

use isl_sys::Result;

use crate::ir::{Affine, BOUNDARY_WIDTH, BoundSet, Expr, LoopId, Statement, TripCount, sets};

/// The assumed taps of a filter along one dimension, and along each of several.
const TAPS: [f64; 2] = [15.0, 7.0];
/// A larger bound on a window is that of the data or of an integer type.
const MAX_TAPS: f64 = 500.0;

/// Takes `j - y` as a dimension where a sum runs over `y - r <= j <= y + r`.
pub fn with_relative_window(statement: &Statement) -> Result<Option<Statement>> {
    let (rank, bounds) = (statement.rank(), sets::hull(&statement.domain)?);
    let follows = |&(dim, center): &(usize, usize)| {
        let BoundSet { lower, upper, .. } = BoundSet::along(&bounds, dim);
        let has_end = |ends: &[(Affine, i64)]| {
            ends.iter().any(|(end, factor)| *factor == 1 && end.dimensions().eq([(center, 1)]))
        };
        let mut array_refs = statement.body.accesses().map(|(_, array_ref)| array_ref);
        statement.accumulates_along(dim)
            && !statement.accumulates_along(center)
            && has_end(&lower)
            && has_end(&upper)
            // A band of a matrix is better left as it is.
            && !array_refs.any(|array_ref| {
                array_ref.subscripts.iter().filter(|item| item.has_dimension(dim) || item.has_dimension(center)).count() > 1
            })
    };
    let mut pairs = (0..rank).flat_map(|dim| (0..dim).map(move |center| (dim, center)));
    let Some((dim, center)) = pairs.find(follows) else { return Ok(None) };
    let mut old: Vec<Affine> = (0..rank).map(Affine::dimension).collect();
    old[dim] = Affine::dimension(dim) + Affine::dimension(center);
    let mut dims = statement.dimensions.clone();
    dims[dim].in_source = dims[dim].in_source.clone() - &dims[center].in_source;
    Ok(Some(Statement { dimensions: dims, ..statement.in_terms_of(&old, rank) }))
}

/// Assumes few taps, for all the statements in a window's loop. What runs only within a window's
/// reach of an end, as the clamped taps do, is a thin boundary.
pub fn shorten(statements: &mut [Statement]) -> Result<()> {
    let (mut taps, mut ends) = (BTreeMap::<LoopId, TripCount>::new(), Vec::new());
    for statement in &*statements {
        let current = find_windows(statement)?;
        for (source_loop, dim) in map_loops_to_dims(statement) {
            let Some((_, own_ends)) = current.iter().find(|window| window.0 == dim) else {
                continue;
            };
            let count = &statement.dimensions[dim].trip_count;
            let is_known = !count.is_assumed() && count.value() < MAX_TAPS;
            let guess = TripCount::estimated(TAPS[usize::from(current.len() > 1)]);
            taps.insert(source_loop, if is_known { count.clone() } else { guess });
            ends.extend(own_ends.iter().cloned());
        }
    }
    let is_window_size = |term: &Expr| ends.iter().any(|end| end.coefficient(term) != Some(0));
    let is_short =
        |length: Affine| length.terms().all(|(term, factor)| factor < 0 || is_window_size(term));
    let filters =
        |statement: &&mut Statement| statement.loops.iter().any(|(id, _)| taps.contains_key(id));
    for statement in statements.iter_mut().filter(filters) {
        for (source_loop, dim) in map_loops_to_dims(statement).collect::<Vec<_>>() {
            let values = sets::image(&statement.domain, &[Affine::dimension(dim)])?;
            let BoundSet { lower, upper, .. } = BoundSet::along(&sets::hull(&values)?, 0);
            let mut lengths = upper
                .iter()
                .flat_map(|(last, _)| lower.iter().map(move |(first, _)| last.clone() - first));
            let is_thin = lengths.any(|length| length.as_constant().is_none() && is_short(length));
            let max = taps
                .get(&source_loop)
                .cloned()
                .or(is_thin.then(|| TripCount::estimated(BOUNDARY_WIDTH)));
            let count = &mut statement.dimensions[dim].trip_count;
            if let Some(limit) = max.filter(|limit| limit.value() < count.value()) {
                *count =
                    count.expression().cloned().into_iter().fold(limit, TripCount::with_expression);
            }
        }
    }
    Ok(())
}

/// Each source loop, with the dimension that it moves and no outer loop does.
fn map_loops_to_dims(statement: &Statement) -> impl Iterator<Item = (LoopId, usize)> {
    statement.loops.iter().enumerate().filter_map(|(depth, (source_loop, iterator))| {
        let is_own = |dim: &usize| {
            iterator.coefficient(&Expr::Dimension(*dim)) != Some(0)
                && statement.loops[..depth].iter().all(|(_, outer)| !outer.has_dimension(*dim))
        };
        Some((*source_loop, (0..statement.rank()).rfind(is_own)?))
    })
}

/// The statement's windows, each with the bounds that are its own.
fn find_windows(statement: &Statement) -> Result<Vec<(usize, Vec<Affine>)>> {
    let is_output = |dim: &usize| !statement.accumulates_along(*dim);
    let slides = |dim: &usize| {
        let mut subscripts =
            statement.body.accesses().flat_map(|(_, array_ref)| &array_ref.subscripts);
        !is_output(dim)
            && subscripts.any(|item| {
                item.has_dimension(*dim)
                    && (0..statement.rank())
                        .filter(is_output)
                        .any(|other| item.has_dimension(other))
            })
    };
    let found: Vec<usize> = (0..statement.rank()).filter(slides).collect();
    // With only two dimensions, it may as well be a correlation of two long signals.
    if found.is_empty() || statement.rank() < 3 {
        return Ok(Vec::new());
    }
    let bounds = sets::hull(&statement.domain)?;
    let with_ends = |dim: usize| {
        let is_own = |item: &&Affine| item.has_dimension(dim) && item.dimensions().count() == 1;
        let ends: Vec<Affine> = bounds.iter().filter(is_own).cloned().collect();
        (ends.len() >= 2).then_some((dim, ends))
    };
    Ok(found.into_iter().filter_map(with_ends).collect())
}
