//! Sets of pairs of instances: the dimensions of the first, then those of the second.

use std::cmp::Ordering;

use isl_sys::Set;

use super::program_order::StatementPair;
use crate::ir::{Affine, ArrayRef, Statement};

/// The pairs of instances at which the two accesses meet.
pub fn same_element(
    (source, a): (&Statement, &ArrayRef),
    (sink, b): (&Statement, &ArrayRef),
) -> Set {
    let rank = source.rank() + sink.rank();
    let all = source.domain.clone().flat_product(&sink.domain);
    a.subscripts.iter().zip(&b.subscripts).fold(all, |pairs, (first, second)| {
        pairs.intersect(distance(first, second, source.rank()).zero(rank))
    })
}

/// `to - from` on pairs whose first instance has `rank` dimensions.
pub fn distance(from: &Affine, to: &Affine, rank: usize) -> Affine {
    to.shifted_to(rank) - from
}

/// The pairs whose first instance runs first in the source, in one iteration of the outer `shared`
/// loops. `is_above` says who wins within one iteration of all common loops.
pub fn runs_before(source: &Statement, sink: &Statement, is_above: bool, shared: usize) -> Set {
    let textual_order = if is_above { Ordering::Less } else { Ordering::Greater };
    StatementPair { source, sink }.before(textual_order, shared).wrap().flatten()
}
