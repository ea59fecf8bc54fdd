//! Each case is a model as LLVM leaves it, and the listing that it must become.

mod accesses;
mod random;

use super::*;
use crate::ir::Listing;
use crate::ir::testing::{assert_same_behavior, scop};

const SIZES: [[i64; 2]; 5] = [[0, 2], [1, 1], [3, 0], [2, 4], [5, 3]];

fn unindent(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let indent = lines.clone().map(|line| line.len() - line.trim_start().len()).min().unwrap_or(0);
    lines.map(|line| format!("{}\n", &line[indent..])).collect()
}

fn transformed(text: &str, transform: impl FnOnce(&mut Scop) -> Result<()>) -> Scop {
    let before = scop("n, m", text);
    let mut after = before.clone();
    transform(&mut after).unwrap();
    for sizes in SIZES {
        assert_same_behavior(&before, &after, &sizes);
    }
    after
}

#[track_caller]
fn check(text: &str, expected: &str) {
    let after = transformed(text, |scop| remove_false_dependences(scop, &Options::default()));
    let listing = Listing(&after).to_string();
    assert!(listing == unindent(expected), "got:\n{:#}", Listing(&after));
}

#[test]
fn a_hoisted_product_returns_to_its_loop() {
    check(
        "
        for i: 0 <= i < n
          for k: 0 <= k < m
            t = 2 * A[i, k]
            for j: 0 <= j < n
              C[i, j] = C[i, j] + t * B[k, j]",
        "
        for i0
          for i1
            for i2
              C[i0, i2] = C[i0, i2] + ((2 * A[i0, i1]) * B[i1, i2])",
    );
}

#[test]
fn a_promoted_element_with_its_store_in_the_loop_is_reloaded() {
    check(
        "
        for i: 0 <= i < n
          for j: 0 <= j < i
            if j = 0
              exit = A[i, 0]
            if j > 0
              phi = A[i, j]
            for k: 0 <= k < j
              %v = phi - A[i, k] * A[k, j]; A[i, j] = %v; v = %v
              phi = v; exit = v
            A[i, j] = exit / A[j, j]",
        "
        for i0
          for i1
            for i2
              A[i0, i1] = A[i0, i1] - (A[i0, i2] * A[i2, i1])
            A[i0, i1] = A[i0, i1] / A[i1, i1]",
    );
}

#[test]
fn the_phis_of_a_stencil_become_loads() {
    check(
        "
        for i: 0 <= i < n
          left = A[i, 0]; middle = A[i, 1]
          for j: 0 <= j < m
            %right = A[i, j + 2]; %v = left + middle + %right; A[i, j + 1] = %v; left = %v; middle = %right",
        "
        for i0
          for i1
            A[i0, i1 + 1] = (A[i0, i1] + A[i0, i1 + 1]) + A[i0, i1 + 2]",
    );
}

#[test]
fn a_stored_constant_is_found_in_its_element() {
    check(
        "
        for i: 0 <= i < n
          P[i, 0] = 0; phi = 0
          for j: 0 <= j < m
            %v = 1 / phi; P[i, j + 1] = %v; phi = %v",
        "
        for i0
          P[i0, 0] = 0
          for i1
            P[i0, i1 + 1] = 1 / P[i0, i1]",
    );
}

const GUARDED_SUM: &str = "
        for i: 0 <= i < n
          exit = 0
          if i > 0
            phi = 0
          for k: 0 <= k < i
            %v = phi + A[i, k]; phi = %v; exit = %v";

#[test]
fn an_accumulator_moves_to_the_element_that_receives_it() {
    check(
        &format!("{GUARDED_SUM}\n          C[i] = exit"),
        "
        for i0
          C[i0] = 0
          for i1
            C[i0] = C[i0] + A[i0, i1]",
    );
}

#[test]
fn an_accumulator_stays_one_scalar_while_its_element_is_in_use() {
    check(
        &format!("{GUARDED_SUM}\n          C[i] = C[i] + exit"),
        "
        for i0
          phi = 0
          for i1
            phi = phi + A[i0, i1]
          C[i0] = C[i0] + phi",
    );
}

#[test]
fn a_visible_accumulator_keeps_its_slot() {
    check(
        &format!("{GUARDED_SUM}\n        visible exit"),
        "
        for i0
          exit = 0
          for i1
            exit = exit + A[i0, i1]",
    );
}

#[test]
fn an_accumulator_that_enters_and_leaves_is_copied_out_once() {
    check(
        "
        for i: 0 <= i < n
          inner = outer
          for k: 0 <= k <= i
            %v = inner + A[i, k]; inner = %v; total = %v
          outer = total
        visible total",
        "
        for i0
          for i1
            outer = outer + A[i0, i1]
        total = outer",
    );
}

#[test]
fn a_sunk_store_returns_to_its_loop() {
    check(
        "
        for i: 0 <= i < n
          %w = A[i]; w = %w; exit = %w
          if i > 0
            phi = w
          for k: 0 <= k < i
            %v = phi - A[k]; phi = %v; exit = %v
          A[i] = exit",
        "
        for i0
          for i1
            A[i0] = A[i0] - A[i1]",
    );
}

#[test]
fn both_arms_of_an_epilogue_use_the_element() {
    check(
        "
        for i: 0 <= i < n
          for j: 0 <= j <= i
            sum = A[i, j]
            for k: 0 <= k < j
              sum = sum - L[i, k] * L[j, k]
            if i = j
              result = sqrt(sum)
            if j < i
              result = sum / L[j, j]
            L[i, j] = result",
        "
        for i0
          for i1
            L[i0, i1] = A[i0, i1]
            for i2
              L[i0, i1] = L[i0, i1] - (L[i0, i2] * L[i1, i2])
            L[i0, i1] = sqrt(L[i0, i1])
            L[i0, i1] = L[i0, i1] / L[i1, i1]",
    );
}

#[test]
fn the_first_iterations_of_a_recurrence_are_split_off() {
    check(
        "
        y1 = 0; y2 = 0
        for j: 0 <= j < n
          %old = y1; %v = X[j] + %old * y2; Y[j] = %v; y1 = %v; y2 = %old",
        "
        for i0
          Y[i0] = X[i0] + (0 * 0)
          Y[i0] = X[i0] + (Y[0] * 0)
          Y[i0] = X[i0] + (Y[i0 - 1] * Y[i0 - 2])",
    );
}

#[test]
fn a_division_is_reloaded_or_stays_outside_the_loop() {
    check(
        "
        for i: 0 <= i < n
          %f = A[i] / B[i]; A[i] = %f; f = %f; g = 1 / B[i]
          for j: 0 <= j < m
            C[i, j] = f * g",
        "
        for i0
          A[i0] = A[i0] / B[i0]
          g = 1 / B[i0]
          for i1
            C[i0, i1] = A[i0] * g",
    );
}

#[test]
fn a_load_is_not_repeated_after_a_store_that_may_hit_it() {
    let text = "
        for i0
          t = A[i0]
          for i1
            A[i1] = t when $1";
    check(
        &text.replace("for i0", "for i0: 0 <= i0 < n").replace("for i1", "for i1: 0 <= i1 < m"),
        &text.replace("$1", "$2"),
    );
}

#[test]
fn a_square_root_moves_with_its_errno() {
    check(
        "
        for i: 0 <= i < n
          all = sqrt(A[i]); some = sqrt(B[i])
          for j: 0 <= j < m
            C[j] = 0
          D[i] = all
          if i > 0
            E[i] = some",
        "
        for i0
          %0 = sqrt(B[i0])
          for i1
            C[i1] = 0
          D[i0] = sqrt(A[i0])
          E[i0] = sqrt(B[i0])",
    );
}

#[test]
fn stores_are_separated_unless_they_exchange_values() {
    check(
        "
        for i: 0 <= i < n
          %v = A[i] * 2; B[i] = %v; C[i] = %v + 1; %d = D[i]; D[i] = E[i]; E[i] = %d",
        "
        for i0
          B[i0] = A[i0] * 2
          C[i0] = B[i0] + 1
          %0 = D[i0]; D[i0] = E[i0]; E[i0] = %0",
    );
}

#[test]
fn an_unswitched_copy_joins_the_other() {
    check(
        "
        for i: 0 <= i < n and m <= 0
          C[i] = 0
        for i: 0 <= i < n and m > 0
          s = 0
          for k: 0 <= k < m
            s = s + A[k]
          C[i] = s",
        "
        for i0
          C[i0] = 0
          for i1
            C[i0] = C[i0] + A[i1]",
    );
}

#[test]
fn a_copy_for_the_last_iteration_joins_the_other_where_the_loop_runs() {
    let text = "
        for i: 0 <= i < n - 1
          B[i] = 2 * B[i]
        for i: i = n - 1
          B[i] = 2 * B[i]";
    let mut model = scop("n", text);
    model.assumed = isl_sys::Set::read_from_str("[n] -> { : n > 0 }");
    let before = model.clone();
    remove_false_dependences(&mut model, &Options::default()).unwrap();
    assert_same_behavior(&before, &model, &[4]);
    assert_eq!(model.statements.len(), 1);
}

#[test]
fn promoted_elements_that_feed_each_other_return_to_memory() {
    check(
        "
        for c: 0 <= c < n and m > 0
          first = Z[c, 0]; second = Z[c, 1]
          for t: 0 <= t < m
            %y = first + X[t]; Y[t] = %y; %old = second; second = %y * 2; first = %old * %y
          Z[c, 0] = first; Z[c, 1] = second",
        "
        for i0
          for i1
            Y[i1] = Z[i0, 0] + X[i1]
            Z[i0, 0] = Z[i0, 1] * Y[i1]
            Z[i0, 1] = Y[i1] * 2",
    );
}

#[test]
fn a_start_value_that_no_loop_uses_is_not_stored() {
    check(
        "
        for i: 0 <= i < n
          s = 0
          if i > 1
            for k: 0 <= k < i
              s = s + A[k]
            C[i] = s",
        "
        for i0
          C[i0] = 0
          for i1
            C[i0] = C[i0] + A[i1]",
    );
}
