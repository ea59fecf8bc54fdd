//! No pass may add an access to an element that the source does not access under the same conditions.
//! [`transformed`] checks that with the interpreter.

use super::*;

/// Runs the passes of `lory`, and the named passes without a final simplification.
fn check_no_access_is_added(text: &str) {
    transformed(text, |scop| remove_false_dependences(scop, &Options::default()));
    transformed(text, |scop| delicm(scop).map(drop));
    let options = Options { optree_normalize_phi: true, ..Options::for_named_passes() };
    transformed(text, |scop| forward_operand_trees(scop, &options).map(drop));
}

#[test]
fn a_loaded_element_is_not_stored_back_where_the_source_only_loads_it() {
    check_no_access_is_added(
        "
        for i: 0 <= i < n
          s = A[i]
          if i > 1
            for k: 0 <= k < m
              s = s + B[k]
            A[i] = s
          C[i] = s * 2",
    );
}

#[test]
fn an_accumulator_does_not_move_to_a_conditionally_stored_element() {
    for store in ["C[i] = s when s < A[i]", "if i > 1\n            C[i] = s"] {
        check_no_access_is_added(&format!(
            "
        for i: 0 <= i < n
          s = 0
          for k: 0 <= k < m
            s = s + A[k]
          {store}
          D[0] = D[0] + s"
        ));
    }
}

#[test]
fn a_value_is_not_reloaded_from_a_conditionally_stored_element() {
    check_no_access_is_added(
        "
        for i: 0 <= i < n
          %v = 1 / A[i]; B[i] = %v when A[i] < 0; t = %v
          for j: 0 <= j < m
            C[i, j] = t",
    );
}

#[test]
fn a_reload_is_speculated_only_if_the_source_always_loads_its_element() {
    let is_speculated = |last_statement: &str| {
        let text =
            format!("for i: 0 <= i < n\n  %c = B[i] < 0; t = A[i] when %c\n  {last_statement}");
        let mut scop = scop("n", &text);
        // The text has no syntax for a predicated load: copy the predicate of the store of it.
        let body = &mut scop.statements.raw[0].body;
        let store = body[body.instructions.last_idx()].clone();
        body[store.operands[0]].predicate = store.predicate;
        speculation::speculate_reloads(&mut scop).unwrap();
        scop.statements.raw[0].body[store.operands[0]].predicate.is_none()
    };
    assert!(is_speculated("C[i] = A[i]"));
    assert!(!is_speculated("C[i] = A[i + 1]"));
    assert!(!is_speculated("A[i] = 0"));
}
