//! Speculated accesses that the source does not justify.

use crate::ir::testing::examples::MIN_PLUS;
use crate::ir::testing::scop;
use crate::ir::{Instruction, Scop};
use crate::transforms::{if_conversion, speculation, zero_skip};
use crate::verifier::{VerifierError, verify_speculation};

/// The loads of `B` in the last statement get the predicate of its store.
fn parse_with_predicated_load(text: &str) -> Scop {
    let mut source = scop("n", text);
    let array = source.arrays.position(|array| array.name == "B");
    let body = &mut source.statements.last_mut().unwrap().body;
    let predicate = body.instructions.last().unwrap().predicate;
    let loads = body.instructions.iter_mut().filter(|load| load.array() == array);
    loads.for_each(|load| load.predicate = predicate);
    source
}

fn speculate(source: &Scop) -> Scop {
    let mut speculated = source.clone();
    zero_skip::remove_zero_skip_guards(&mut speculated).unwrap();
    speculation::speculate_loads(&mut speculated).unwrap();
    if_conversion::if_convert_stores(&mut speculated).unwrap();
    assert_eq!(verify_speculation(source, &speculated), Ok(()));
    speculated
}

fn get_last_instructions(scop: &mut Scop) -> impl Iterator<Item = &mut Instruction> {
    scop.statements.last_mut().unwrap().body.instructions.iter_mut()
}

fn has_predicated_load(scop: &Scop) -> bool {
    scop.instructions().any(|load| load.is_load() && load.predicate.is_some())
}

const RELOADED: &str = "
    for i: 0 <= i < n
      D[i] = B[i]
    for i: 0 <= i < n
      %c = 0 < A[i]; C[i] = B[i] when %c";

#[test]
fn accepts_speculation_of_accessed_elements() {
    assert!(!has_predicated_load(&speculate(&parse_with_predicated_load(RELOADED))));
}

#[test]
fn rejects_speculation_between_accessed_elements() {
    let text = RELOADED.replace("D[i] = B[i]", "D[i] = B[2i] + B[2i + 2]");
    let source = parse_with_predicated_load(&text);
    let mut speculated = speculate(&source);
    assert!(has_predicated_load(&speculated));
    get_last_instructions(&mut speculated)
        .filter(|load| load.is_load())
        .for_each(|load| load.predicate = None);
    assert_eq!(verify_speculation(&source, &speculated), Err(VerifierError::ExtraAccess));
}

#[test]
fn rejects_speculated_load_of_other_element() {
    let source = parse_with_predicated_load(RELOADED);
    let mut speculated = speculate(&source);
    let load = get_last_instructions(&mut speculated).filter(|load| load.is_load()).last().unwrap();
    *load = load.map(&|subscript| subscript.clone() + 1);
    assert_eq!(verify_speculation(&source, &speculated), Err(VerifierError::ExtraAccess));
}

#[test]
fn rejects_speculation_under_sanitizer() {
    let source = parse_with_predicated_load(RELOADED);
    let sanitized = Scop { may_speculate_loads: false, ..source.clone() };
    assert!(has_predicated_load(&speculate(&sanitized)));
    assert_eq!(
        verify_speculation(&sanitized, &speculate(&source)),
        Err(VerifierError::ExtraAccess)
    );
}

#[test]
fn rejects_if_converted_store_without_mask() {
    let source = scop("n, m, p", MIN_PLUS);
    let mut speculated = speculate(&source);
    let store = get_last_instructions(&mut speculated).find(|store| store.is_if_converted_store());
    store.unwrap().operands.pop();
    assert_eq!(verify_speculation(&source, &speculated), Err(VerifierError::ExtraAccess));
}

#[test]
fn accepts_plain_store_to_initialized_element() {
    let text = MIN_PLUS.replace("        for k", "        C[i, j] = 1\n        for k");
    let speculated = speculate(&scop("n, m, p", &text));
    assert!(speculated.instructions().all(Instruction::is_unconditional));
}

#[test]
fn rejects_removed_guard_without_inspector() {
    let text = "
        for i: 0 <= i < n
          for k: 0 <= k < n
            for j: 0 <= j < n
              %a = A[i, k]; C[i, j] = C[i, j] + %a * B[k, j] when 0 < %a";
    let source = scop("n", text);
    let mut speculated = speculate(&source);
    assert!(speculated.inspectors.pop().is_some());
    assert_eq!(verify_speculation(&source, &speculated), Err(VerifierError::Rewrite));
}
