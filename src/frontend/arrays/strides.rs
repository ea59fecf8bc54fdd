//! Recovers an array's shape from the byte offsets of its accesses.
//!
//! What multiplies an iterator is a candidate *stride*. With `8*n*i + 8*j - 8` and `(8*n + 8)*k`,
//! the candidates are `8*n`, `8` and `8*n + 8`. The last is a sum of the others, so the strides are
//! `[8*n, 8]`, and long division gives the subscripts `[i][j - 1]` and `[k][k]`. Any choice gives
//! the right addresses; a run-time check decides whether distinct subscripts mean distinct
//! elements.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::frontend::symbols::polynomial::{Polynomial, Variable, gcd};

/// A stride, with the deepest iterator that it multiplies.
pub type StrideCandidate = (Polynomial, Variable);

/// Strides for these offsets, in no order, without `unit`, the smallest. `seen` holds what the
/// program multiplies by. `None` if iterators are multiplied together.
pub fn find_candidates(
    offsets: &[&Polynomial],
    unit: i128,
    seen: &BTreeSet<Polynomial>,
) -> Option<Vec<StrideCandidate>> {
    let mut coefficients = Vec::new();
    for offset in offsets {
        coefficients.extend(
            offset.coefficients()?.into_iter().map(|(variable, stride)| (stride, variable)),
        );
    }
    let (constant, parametric): (Vec<_>, Vec<_>) =
        coefficients.into_iter().partition(|(stride, _)| stride.degree() == 0);
    Some(
        [find_parametric_strides(parametric, seen), find_constant_strides(constant, unit, seen)]
            .concat(),
    )
}

fn find_parametric_strides(
    coefficients: Vec<StrideCandidate>,
    seen: &BTreeSet<Polynomial>,
) -> Vec<StrideCandidate> {
    let seen: BTreeSet<_> =
        seen.iter().filter(|s| s.degree() > 0).map(|s| s.primitive().0).collect();
    let mut found: BTreeMap<Polynomial, (i128, Variable)> = BTreeMap::new();
    for (coefficient, variable) in coefficients {
        let (mut stride, factor) = coefficient.primitive();
        // A diagonal's coefficient is a row's stride plus one.
        let is_near =
            |other: &&Polynomial| matches!((stride.clone() - *other).as_constant(), Some(-1..=1));
        if let Some(row) = seen.iter().find(is_near).filter(|_| !seen.contains(&stride)) {
            stride = row.clone();
        }
        let (common, deepest) = found.entry(stride).or_insert((0, variable));
        (*common, *deepest) = (gcd(*common, factor), variable.max(*deepest));
    }
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort_by_key(|(stride, _)| {
        (stride.degree(), stride.terms().count(), stride.constant_term().abs())
    });
    let mut chosen: Vec<StrideCandidate> = Vec::new();
    for (stride, (factor, variable)) in found {
        let stride = stride * factor;
        let rest =
            chosen.iter().rev().fold(stride.clone(), |rest, (known, _)| match rest.divide(known) {
                (quotient, remainder) if quotient.degree() == 0 => remainder,
                _ => rest,
            });
        if rest.degree() > 0 {
            chosen.push((stride, variable));
        }
    }
    chosen
}

fn find_constant_strides(
    coefficients: Vec<StrideCandidate>,
    unit: i128,
    seen: &BTreeSet<Polynomial>,
) -> Vec<StrideCandidate> {
    let is_seen =
        |stride: i128| seen.contains(&stride.into()) || seen.contains(&(stride / unit).into());
    let row_near = |stride: i128| {
        [stride, stride - unit, stride + unit]
            .into_iter()
            .find(|row| *row > 4 * unit && is_seen(*row))
    };
    let magnitudes =
        coefficients.iter().map(|(stride, variable)| (stride.constant_term().abs(), *variable));
    let mut found: Vec<_> = magnitudes
        .map(|(stride, variable)| (row_near(stride).unwrap_or(stride), variable))
        .collect();
    found.sort_by_key(|(stride, variable)| (!is_seen(*stride), Reverse(*variable), *stride));
    let mut chosen = vec![(unit, Variable::Iterator(0))];
    for (stride, variable) in found {
        if chosen
            .iter()
            .all(|(known, _)| stride != *known && stride.max(*known) % stride.min(*known) == 0)
        {
            chosen.push((stride, variable));
        }
    }
    chosen.into_iter().skip(1).map(|(stride, variable)| (stride.into(), variable)).collect()
}

/// The affine subscript along each stride, outermost first, and the part of the offset that is
/// left.
pub fn compute_subscripts(
    offset: &Polynomial,
    strides: &[Polynomial],
) -> (Vec<Polynomial>, Polynomial) {
    let unit = strides.last().and_then(Polynomial::as_constant).unwrap_or(1);
    let (mut rest, mut left) = (offset.clone(), Polynomial::default());
    let subscript = |stride: &Polynomial| {
        let quotient = match stride.as_constant() {
            // What falls just short of a row is the next row less a little.
            Some(bytes) => rest
                .map_coefficients(|c| {
                    (c + (8 * unit).min(bytes / 4 / unit * unit)).div_euclid(bytes)
                })
                .filter(|m| m.len() <= 1),
            None => rest.divide(stride).0,
        };
        rest = rest.clone() - quotient.clone() * stride;
        left = left.clone() + quotient.filter(|monomial| monomial.len() > 1) * stride;
        quotient.filter(|monomial| monomial.len() <= 1)
    };
    (strides.iter().map(subscript).collect(), left + rest)
}

/// How many elements of the inner stride fill the outer, if that is affine.
pub fn compute_dimension_size(outer: &Polynomial, inner: &Polynomial) -> Option<Polynomial> {
    inner
        .as_constant()
        .map_or_else(|| outer.divide_if_exact(inner), |bytes| outer.divided_exactly(bytes))
        .filter(Polynomial::is_affine)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::ValueId;

    fn iterators() -> [Polynomial; 3] {
        [0, 1, 2].map(|depth| Variable::Iterator(depth).into())
    }

    fn shape(row: &Polynomial, seen: &[Polynomial]) -> Vec<Vec<Polynomial>> {
        let [i, j, k] = iterators();
        let offsets = [(i * row + j - 1) * 8, (k.clone() * row + k) * 8];
        let found =
            find_candidates(&offsets.each_ref(), 8, &seen.iter().cloned().collect()).unwrap();
        let strides: Vec<_> =
            found.into_iter().map(|(stride, _)| stride).chain([8.into()]).collect();
        offsets.iter().map(|offset| compute_subscripts(offset, &strides).0).collect()
    }

    #[test]
    fn a_diagonal_adds_no_dimension() {
        let [i, j, k] = iterators();
        let natural = vec![vec![i, j - 1], vec![k.clone(), k]];
        assert_eq!(shape(&Variable::Param(ValueId::new(0)).into(), &[]), natural);
        assert_eq!(shape(&100.into(), &[100.into()]), natural);
    }
}
