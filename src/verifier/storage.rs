//! Checks the nest that was planned against the source's: new coordinates, split statements,
//! accesses moved to temporaries, and the copies that fill and drain those.

use std::collections::{BTreeMap, BTreeSet};

use isl_sys::{Map, Set};

use super::flow::{AccessEvent, AccessOverlap, is_fresh};
use super::{VerifierError, VerifierResult, require};
use crate::ir::{
    Affine, ArrayId, ArrayRef, Body, Instruction, InstructionId, IterationDimension, Scop,
    Statement, StmtId, TripCount, sets,
};

/// The first `count` statements of `scop`, run in their order, must do what `source` does.
/// A statement is a part of the source's statement of the same name, or else a copy.
pub fn verify_storage(source: &Scop, scop: &Scop, count: usize) -> VerifierResult {
    let statements = &scop.statements.raw[..count];
    let is_inspected = source
        .inspectors
        .iter()
        .map(|item| &item.body)
        .eq(scop.inspectors.iter().map(|item| &item.body));
    require(
        source.context.is_subset(&scop.context)? && is_nested(statements) && is_inspected,
        VerifierError::Rewrite,
    )?;
    let origin =
        |part: &Statement| source.statements.iter().position(|item| item.name == part.name);
    require(statements.iter().filter_map(origin).is_sorted(), VerifierError::Order)?;
    for original in &source.statements {
        let parts = statements.iter().filter(|part| part.name == original.name);
        verify_parts(original, parts, &source.context)?;
    }
    let mut events = Vec::new();
    for (id, statement) in scop.statements.iter_enumerated().take(count) {
        let original = origin(statement).map(|index| &source.statements.raw[index]);
        events.extend(match original {
            Some(original) => collect_moved_accesses(scop, original, id)?,
            None => collect_copy_accesses(scop, id)?,
        });
    }
    let mut source_refs = BTreeMap::new();
    for event in events.iter().filter(|event| event.is_moved()) {
        let source_ref = *source_refs.entry(event.location.array).or_insert(event.source_ref.array);
        require(source_ref == event.source_ref.array, VerifierError::Shared)?;
    }
    for array in source_refs.into_values().collect::<BTreeSet<_>>() {
        let accesses: Vec<&AccessEvent> =
            events.iter().filter(|event| event.source_ref.array == array).collect();
        verify_array(source, array, &accesses)?;
    }
    Ok(())
}

/// Whether the statements of each loop are neighbors, so that their order is a total one.
fn is_nested(statements: &[Statement]) -> bool {
    statements.iter().enumerate().all(|(index, first)| {
        statements[index..].iter().map(|later| first.common_depth(later)).rev().is_sorted()
    })
}

fn iterators(statement: &Statement) -> Vec<Affine> {
    statement.loops.iter().map(|(_, iterator)| iterator.clone()).collect()
}

/// Each instance of `original` must be exactly one instance of one part.
fn verify_parts<'a>(
    original: &Statement,
    parts: impl Iterator<Item = &'a Statement>,
    context: &Set,
) -> VerifierResult {
    let mut covered = Set::empty(original.domain.get_space());
    for part in parts {
        let depth = original.loops.len();
        require(
            part.loops.len() == depth && part.common_depth(original) == depth,
            VerifierError::Order,
        )?;
        let mut instances = part.domain.clone();
        if part.loops != original.loops || part.rank() != depth {
            let to_source =
                sets::function_map(&iterators(part), part.rank()).intersect_domain(instances);
            require(to_source.is_injective()?, VerifierError::Coverage)?;
            instances = to_source.range();
        }
        require(instances.is_disjoint(&covered)?, VerifierError::Coverage)?;
        covered = covered.union(instances);
    }
    let valid = |set: &Set| set.clone().intersect_params(context);
    let is_whole = covered.plain_is_equal(&original.domain)?
        || valid(&covered).is_equal(&valid(&original.domain))?;
    require(is_whole, VerifierError::Coverage)
}

/// The instruction without its array reference or its index.
fn erase_functions(instruction: &Instruction) -> Instruction {
    let mut bare = instruction.map(&|_| 0.into());
    if let Some(array_ref) = bare.array_ref_mut() {
        *array_ref = ArrayRef { array: ArrayId::new(0), subscripts: Vec::new() };
    }
    bare
}

/// The accesses of a part of `original`, from which it may differ only in going to temporaries.
/// Those to arrays that cannot have moved are left out.
fn collect_moved_accesses<'a>(
    scop: &'a Scop,
    original: &Statement,
    id: StmtId,
) -> Result<Vec<AccessEvent<'a>>, VerifierError> {
    let (part, mut events) = (&scop.statements[id], Vec::new());
    let iterators = iterators(part);
    let expected = original.body.map(|function| function.at(&iterators));
    require(expected.instructions.len() == part.body.instructions.len(), VerifierError::Rewrite)?;
    for ((instruction_id, instruction), expected) in
        part.body.instructions.iter_enumerated().zip(&expected.instructions)
    {
        require(erase_functions(instruction) == erase_functions(expected), VerifierError::Rewrite)?;
        let array_of =
            |instruction: &Instruction| instruction.array_ref().map(|array_ref| array_ref.array);
        if array_of(instruction).and_then(|array| scop.temporary(array)).is_none() {
            let on_domain = |instruction: &Instruction| {
                sets::function_map(instruction.functions(), part.rank())
                    .intersect_domain(&part.domain)
            };
            let is_same = instruction.functions() == expected.functions()
                || on_domain(instruction).is_equal(&on_domain(expected))?;
            require(
                is_same && array_of(instruction) == array_of(expected),
                VerifierError::Rewrite,
            )?;
        }
        if let Some(source_ref) = expected.array_ref().filter(|_| !scop.temporaries.is_empty()) {
            let event = AccessEvent::of((id, part), (instruction_id, instruction), &scop.context);
            events
                .extend(event.map(|event| AccessEvent { source_ref: source_ref.clone(), ..event }));
        }
    }
    Ok(events)
}

/// The two accesses of a copy between a temporary and the program's array, which is their source element.
fn collect_copy_accesses(scop: &Scop, id: StmtId) -> Result<Vec<AccessEvent<'_>>, VerifierError> {
    let copy = &scop.statements[id];
    let accesses: Vec<_> = copy.body.accesses().collect();
    let &[(load, from), (_, to)] = accesses.as_slice() else { return Err(VerifierError::Rewrite) };
    let source_ref = match [from, to].map(|array_ref| scop.temporary(array_ref.array).is_some()) {
        [true, false] => to,
        [false, true] => from,
        _ => return Err(VerifierError::Rewrite),
    };
    let is_whole = load.ty.bytes() == scop.arrays[source_ref.array].element.bytes();
    require(
        is_whole && copy.body == Body::copy(from.clone(), to.clone(), load),
        VerifierError::Rewrite,
    )?;
    let values = copy.body.instructions.iter_enumerated();
    let events =
        values.filter_map(|instruction| AccessEvent::of((id, copy), instruction, &scop.context));
    Ok(events
        .map(|event| AccessEvent { source_ref: source_ref.clone(), is_copy: true, ..event })
        .collect())
}

fn verify_array(source: &Scop, array: ArrayId, events: &[&AccessEvent]) -> VerifierResult {
    let stores: Vec<&AccessEvent> = events.iter().copied().filter(|event| event.is_store).collect();
    for load in events.iter().filter(|event| !event.is_store) {
        verify_load(load, &stores)?;
    }
    // A copy may touch the program's memory only where the program does unconditionally.
    let elements = |event: &&AccessEvent| event.build_relation(&event.source_ref).range();
    for copy in events.iter().filter(|event| event.is_copy && !event.is_moved()) {
        let unconditional = events.iter().filter(|item| {
            !item.is_copy && item.is_unconditional && (item.is_store || !copy.is_store)
        });
        let unconditional =
            sets::union(unconditional.map(elements)).ok_or(VerifierError::ExtraAccess)?;
        require(elements(copy).is_subset(&unconditional)?, VerifierError::ExtraAccess)?;
    }
    if !source.arrays[array].is_live_out {
        return Ok(());
    }
    // Whatever follows the nest may load every element.
    let rank = source.arrays[array].dimensions.len();
    let source_ref = ArrayRef { array, subscripts: (0..rank).map(Affine::dimension).collect() };
    let dimension = IterationDimension {
        name: String::new(),
        in_source: 0.into(),
        trip_count: TripCount::unknown(),
    };
    let epilogue = Statement {
        name: String::new(),
        domain: Affine::from(0).zero(rank),
        dimensions: vec![dimension; rank],
        loops: Vec::new(),
        body: Body::default(),
    };
    let load = AccessEvent {
        statement: &epilogue,
        site: (StmtId::new(StmtId::MAX_INDEX), InstructionId::new(0)),
        instances: epilogue.domain.clone(),
        source_ref: source_ref.clone(),
        location: &source_ref,
        is_store: false,
        is_unconditional: true,
        is_copy: false,
    };
    verify_load(&load, &stores)
}

fn verify_load(load: &AccessEvent, stores: &[&AccessEvent]) -> VerifierResult {
    if !load.is_moved() && stores.iter().all(|store| store.is_copy || !store.is_moved()) {
        return Ok(());
    }
    let [source_refs, locations] =
        [&load.source_ref, load.location].map(|array_ref| load.build_relation(array_ref).reverse());
    let mut overlaps = Vec::new();
    for &store in stores {
        let all = store.build_relation(&store.source_ref).apply_range(&source_refs);
        let none = Map::empty(all.get_space());
        let (same_location, other_location) = if store.location.array != load.location.array {
            (none, all)
        } else if load.is_moved() {
            let same_location = store.build_relation(store.location).apply_range(&locations);
            require(same_location.is_subset(&all)?, VerifierError::Shared)?;
            (same_location.clone(), all.subtract(same_location))
        } else {
            (all, none)
        };
        overlaps.push(AccessOverlap { store, same_location, other_location });
    }
    let unfilled = load.is_moved().then(|| load.instances.clone());
    require(is_fresh(load, &overlaps, unfilled)?, VerifierError::StaleValue)
}
