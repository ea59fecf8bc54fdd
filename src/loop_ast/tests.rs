//! Compares lowered programs with the IR that they came from.

use super::interpreter::Interpreter;
use super::widening::Widener;
use super::{BlockItem, find_skip_regions};
use crate::ir::testing::{examples, scop};
use crate::ir::{Affine, BinaryOp, Body, MemoryKind, Opcode, Operation, Symbol};
use crate::options::Options;
use crate::schedule::Plan;
use crate::schedule::tests::{avx2, model};
use crate::schedule::tree::RegisterTileDimension;
use crate::target::Target;

/// Values of `n, m, p, steps`, on both sides of the tile sizes.
const PARAM_VALUES: [[i64; 4]; 4] = [[1, 1, 1, 1], [3, 5, 2, 2], [12, 8, 4, 1], [19, 14, 9, 3]];

/// The lowered program must leave the same memory, store to the same elements, load no other, and
/// run no other floating-point operation.
#[track_caller]
fn assert_equivalent_with(text: &str, target: &Target, options: &Options) {
    let (source, prepared) = (scop("n, m, p, steps", text), model(text));
    let plan = Plan::best(&prepared, target, options).expect("the nest has a plan");
    let (plan, ast) = crate::pipeline::prepare(&prepared, plan).expect("the plan can be lowered");
    println!("{}", super::listing(&plan.scop, &ast));
    for params in PARAM_VALUES {
        let mut expected = Interpreter::new(&source, &params).run_source(params[0].max(params[1]));
        let mut actual = Interpreter::new(&plan.scop, &params).run_ast(&ast);
        for execution in [&mut expected, &mut actual] {
            execution.stored.retain(|(array, _), _| source.arrays[*array].is_live_out);
            execution.loaded.retain(|(array, _)| source.arrays[*array].kind == MemoryKind::Array);
        }
        let mut elements = expected.stored.keys().chain(actual.stored.keys());
        let differing =
            elements.find(|element| expected.stored.get(element) != actual.stored.get(element));
        assert_eq!(differing, None, "a store differs at {params:?}");
        let mut extra_loads = actual.loaded.difference(&expected.loaded);
        let extra_load = extra_loads.find(|element| !expected.stored.contains_key(element));
        assert_eq!(extra_load, None, "an extra load at {params:?}");
        assert!(
            actual.float_operations.is_subset(&expected.float_operations),
            "an extra operation at {params:?}"
        );
    }
}

#[track_caller]
fn assert_equivalent(text: &str) {
    assert_equivalent_with(text, &avx2(), &Options { tiny_tiles: true, ..Options::default() });
}

macro_rules! test_examples {
    ($($name:ident: $text:expr,)+) => {
        $(#[test]
        fn $name() {
            assert_equivalent($text);
        })+
    };
}

test_examples! {
    lowers_product: examples::PRODUCT,
    lowers_zeroed_product: examples::ZEROED_PRODUCT,
    lowers_scratch_product: examples::SCRATCH_PRODUCT,
    lowers_scratch_rows: examples::SCRATCH_ROWS,
    lowers_factorization: examples::FACTORIZATION,
    lowers_solve: examples::SOLVE,
    lowers_pivots: examples::PIVOTS,
    lowers_stencil: examples::STENCIL,
    lowers_sweep: examples::SWEEP,
    lowers_repeated_sweep: examples::SWEEPS,
    masks_monotonic_update: examples::MIN_PLUS,
    masks_arbitrary_update: "
        for i: 0 <= i < n
          for j: 0 <= j < m
            for k: 0 <= k < p
              %c = C[i, j]; %s = %c * A[i, k] + B[k, j]; C[i, j] = %s when A[i, k] + B[k, j] < %c",
    masks_update_across_rows: "
        for j: 0 <= j < m
          for i: 0 <= i < n
            for k: 0 <= k < i
              %s = L[i, k] + B[j, k]; %b = B[j, i]; B[j, i] = %s when %s < %b",
    predicates_triangular_tile: "
        for i: 0 <= i < n
          for j: 0 <= j < i
            for k: 0 <= k < p
              C[i, j] = C[i, j] + A[i, k] * A[j, k]",
    predicates_lane_indices: "
        for i: 0 <= i < n
          for j: 0 <= j < m
            for k: 0 <= k < p
              C[i, j] = C[i, j] + A[i, k] * B[k, j] / @(m - j + i)",
    lowers_transpose: "
        for i: 0 <= i < n
          for j: 0 <= j < m
            B[j, i] = A[i, j]",
}

#[test]
fn lowers_default_tiles_and_wide_vectors() {
    let target =
        Target { vector_bytes: 64, vector_registers: 32, has_cross_lane_shuffles: true, ..avx2() };
    for text in [examples::MIN_PLUS, examples::STENCIL] {
        assert_equivalent_with(text, &target, &Options::default());
    }
}

#[test]
fn lowers_parallel_loops() {
    let options = Options { tiny_tiles: true, parallel: true, ..Options::default() };
    for text in [examples::ZEROED_PRODUCT, examples::STENCIL] {
        assert_equivalent_with(text, &avx2(), &options);
    }
}

#[test]
fn skips_predicated_division_and_store_together() {
    let text = "for i: 0 <= i < n\n  %a = A[i]; %c = 0 < %a; B[i] = C[i] / %a when %c; D[i] = %a";
    let mut body = scop("n", text).statements.raw.remove(0).body;
    let find = |test: fn(&Opcode) -> bool| {
        body.instructions.position(|instruction| test(&instruction.opcode)).unwrap()
    };
    let division =
        find(|opcode| matches!(opcode, Opcode::Compute(Operation::Binary(BinaryOp::FDiv), _)));
    let store = find(|opcode| matches!(opcode, Opcode::Store(_)));
    let predicate = body[store].predicate.unwrap();
    body[division].predicate = Some(predicate);
    let items = vec![BlockItem::Instruction(division), BlockItem::Instruction(store)];
    assert!(
        find_skip_regions(&body, &avx2()).contains(&BlockItem::SkipRegion { predicate, items })
    );
}

/// The store to `D` ends the first region, and the division has no predicate.
#[test]
fn keeps_divisor_of_unpredicated_division_out_of_skip_region() {
    let text = "for i: 0 <= i < n\n  %a = A[i]; %c = 0 < %a; B[i] = %a when %c; %d = C[i]; \
                D[i] = %a; E[i] = %a / %d when %c";
    let body = scop("n", text).statements.raw.remove(0).body;
    let is_division = |instruction: &&crate::ir::Instruction| {
        matches!(instruction.opcode, Opcode::Compute(Operation::Binary(BinaryOp::FDiv), _))
    };
    let divisor = body.instructions.iter().find(is_division).unwrap().operands[1];
    assert!(find_skip_regions(&body, &avx2()).contains(&BlockItem::Instruction(divisor)));
}

/// A body of 10,000 instructions, half of whose stores cross rows.
#[test]
fn widens_long_body() {
    const COPY_COUNT: i64 = 1250;
    let source =
        scop("n", "for i: 0 <= i < n\n  B[0, i] = A[0, i] * B[0, i]; C[i, 0] = A[1, i] + C[i, 0]");
    let (statement_body, symbol) = (&source.statements[0].body, Symbol::new("lane"));
    let mut body = Body::default();
    for copy in 0..COPY_COUNT {
        let bind = |function: &Affine| function.at(&[Affine::symbol(symbol)]) + 4 * copy;
        body.append_slice(&statement_body.map(bind), statement_body.ids());
    }
    let dimension = Default::default();
    let dimensions =
        [RegisterTileDimension { symbol, tile_start: symbol, dimension, size: 4, width: 4 }];
    let (target, promoted, registers) = (avx2(), Default::default(), Default::default());
    let block = Widener::new(&source, &target, &dimensions, &promoted, &registers)
        .widen([&body].into_iter(), &[vec![0]]);
    assert_eq!(block.stores().count() as i64, (1 + 4) * COPY_COUNT);
}
