//! Decides, in time linear in the nest, whether a search for a schedule is worth its compile time.
//!
//! The search takes time quadratic in the accesses of a loop body. A long body already has enough
//! independent operations to hide latencies and too many values for a register tile, so reordering
//! gains only where an outer or a later loop reuses data, or where the innermost loop crosses rows.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::{ArrayRef, MemoryKind, Scop, Statement};

/// From this many instructions in one innermost loop, its body is long.
const LONG_BODY_INSTRUCTIONS: usize = 90;
/// A loop with at most this many iterations, such as one over a field's components, has no reuse to gain.
const MAX_SHORT_TRIP_COUNT: f64 = 8.0;

/// False if some loop has a long body and no loop order has better locality than the source's.
pub fn is_worth_searching(scop: &Scop) -> bool {
    !has_long_body(scop)
        || scop.statements.iter().any(|statement| has_locality_to_gain(scop, statement))
        || has_pipeline_stages(scop)
}

/// Whether one outermost loop loads an array that another only stores to, which fusion can exploit.
fn has_pipeline_stages(scop: &Scop) -> bool {
    let (mut loads, mut stores) = (BTreeSet::new(), BTreeSet::new());
    for statement in &scop.statements {
        let Some((outermost, _)) = statement.loops.first() else { continue };
        for (instruction, element) in statement.body.accesses() {
            let accesses = if instruction.is_store() { &mut stores } else { &mut loads };
            accesses.insert((element.array, *outermost));
        }
    }
    let loaded_arrays: BTreeSet<_> = loads.iter().map(|(array, _)| *array).collect();
    stores.difference(&loads).any(|(array, _)| loaded_arrays.contains(array))
}

pub fn has_long_body(scop: &Scop) -> bool {
    count_longest_body(scop) >= LONG_BODY_INSTRUCTIONS
}

fn count_longest_body(scop: &Scop) -> usize {
    let mut instruction_counts = BTreeMap::new();
    for statement in &scop.statements {
        if let Some((innermost, _)) = statement.loops.last() {
            *instruction_counts.entry(*innermost).or_insert(0) += statement.body.instructions.len();
        }
    }
    instruction_counts.into_values().max().unwrap_or(0)
}

/// Whether a long loop repeats an access, or the innermost loop is in one of its outer subscripts.
/// In a nest of three levels, a single row stays in the cache in any order and does not count.
fn has_locality_to_gain(scop: &Scop, statement: &Statement) -> bool {
    let is_long =
        |dim: &usize| statement.dimensions[*dim].trip_count.value() > MAX_SHORT_TRIP_COUNT;
    let long_dims: Vec<usize> = (0..statement.rank()).filter(is_long).collect();
    let is_reused = |element: &ArrayRef| {
        let used_count = long_dims.iter().filter(|dim| element.has_dimension(**dim)).count();
        let min_count = if long_dims.len() > 2 { 2 } else { 1 };
        (min_count..long_dims.len()).contains(&used_count)
    };
    let crosses_rows = |element: &ArrayRef| {
        let mut subscripts = element.subscripts.iter().rev();
        let last =
            subscripts.find(|subscript| long_dims.iter().any(|dim| subscript.has_dimension(*dim)));
        let uses_innermost = |dim: &&usize| element.has_dimension(**dim);
        last.zip(long_dims.last().filter(uses_innermost))
            .is_some_and(|(last, dim)| !last.has_dimension(*dim))
    };
    let elements = statement.body.accesses().map(|(_, element)| element);
    elements
        .filter(|element| scop.arrays[element.array].kind == MemoryKind::Array)
        .any(|element| is_reused(element) || crosses_rows(element))
}
