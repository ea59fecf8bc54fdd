//! Pairs of instances that touch one element, at least one of them writing it.
//!
//! These are memory-based: they include the pairs that others imply, so they stay complete on any
//! subset of the instances.

use isl_sys::{DimType, Result, Set};

use super::Reduction;
use super::pairs::{runs_before, same_element};
use crate::ir::{ArrayRef, Scop, StmtId, sets};

/// The instances of `to` that must wait for instances of `from`.
#[derive(Clone, Debug)]
pub struct Dependence {
    pub from: StmtId,
    pub to: StmtId,
    /// The dimensions of `from`, then those of `to`.
    pub pairs: Set,
    /// Whether both are steps of one reduction, which may run in either order but not at once.
    pub commutes: bool,
}

pub fn compute_dependences(scop: &Scop) -> Result<Vec<Dependence>> {
    let reductions: Vec<_> =
        scop.statements.iter().map(|statement| Reduction::find(&statement.body)).collect();
    let mut found = Vec::new();
    for (from, source) in scop.statements.iter_enumerated() {
        for (to, sink) in scop.statements.iter_enumerated() {
            if from >= to && source.common_depth(sink) == 0 {
                continue;
            }
            let shared = (reductions[from.index()].as_ref())
                .zip(reductions[to.index()].as_ref())
                .filter(|(a, b)| a.operation == b.operation);
            let mut array_refs: [Vec<(&ArrayRef, &ArrayRef)>; 2] = Default::default();
            for (first, a) in source.body.instructions.iter_enumerated() {
                for (second, b) in sink.body.instructions.iter_enumerated() {
                    let Some(pair) = a.array_ref().zip(b.array_ref()) else { continue };
                    let commutes =
                        shared.is_some_and(|(x, y)| x.includes(first) && y.includes(second));
                    let list = &mut array_refs[usize::from(commutes)];
                    let conflicts = pair.0.array == pair.1.array && (a.is_store() || b.is_store());
                    if conflicts && !list.contains(&pair) {
                        list.push(pair);
                    }
                }
            }
            for (array_refs, commutes) in array_refs.iter().zip([false, true]) {
                let same = array_refs.iter().map(|(a, b)| same_element((source, a), (sink, b)));
                let Some(same) = sets::union(same) else { continue };
                let pairs = same.intersect(runs_before(source, sink, from < to, 0));
                let pairs = pairs.intersect_params(&scop.context).coalesce();
                if !pairs.is_empty()? {
                    found.push(Dependence { from, to, pairs, commutes });
                }
            }
        }
    }
    Ok(found)
}

/// The pairs whose first instance is in `from` and whose second is in `to`.
pub fn restrict_pairs(pairs: &Set, from: Option<&Set>, to: Option<&Set>) -> Result<Set> {
    let rank = sets::rank(pairs)?;
    let mut pairs = pairs.clone();
    if let Some(from) = from {
        pairs = pairs.intersect(from.clone().add_dims(DimType::Set, rank - sets::rank(from)?));
    }
    if let Some(to) = to {
        pairs = pairs.intersect(to.clone().insert_dims(DimType::Set, 0, rank - sets::rank(to)?));
    }
    Ok(pairs)
}
