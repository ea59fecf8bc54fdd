//! The cost model on nests written as text, in their source order.

use super::operations::estimate_timing;
use super::{Cost, left_over};
use crate::ir::testing::examples::PRODUCT;
use crate::ir::{Body, Instruction, Opcode, Operation, Scop, Storage, TripCount, Type, ValueId};
use crate::options::Options;
use crate::schedule::Plan;
use crate::schedule::tests::{avx2, model};
use crate::target::Target;

const ROW_WISE: &str = "
    for i: 0 <= i < n
      for j: 0 <= j < n
        A[i, j] = A[i, j] + B[i, j]";

fn estimate_on(scop: &Scop, target: &Target) -> Cost {
    let scop = scop.clone().normalize_domains().unwrap();
    Plan::identity(&scop, target, &Options::default()).unwrap().cost
}

fn estimate(text: &str) -> Cost {
    estimate_on(&model(text), &avx2())
}

#[test]
fn a_column_wise_traversal_costs_more_than_a_row_wise_one() {
    let column_wise = estimate(&ROW_WISE.replace("[i, j]", "[j, i]"));
    assert!(column_wise.work > 4.0 * estimate(ROW_WISE).work);
}

#[test]
fn a_recurrence_costs_its_latency() {
    let recurrence = estimate(&ROW_WISE.replace("= A[i, j]", "= A[i, j - 1]"));
    assert!(recurrence.work > 3.0 * 1e6, "{recurrence}");
    assert!(estimate(ROW_WISE).work < 1e6);
}

#[test]
fn work_is_proportional_to_constant_trip_counts() {
    let [short, long] =
        ["i < 100", "i < 400"].map(|bound| estimate(&ROW_WISE.replace("i < n", bound)).work);
    assert!((long / short - 4.0).abs() < 0.01, "{long} against {short}");
}

#[test]
fn data_that_fits_the_cache_is_fetched_once() {
    let huge_caches = Target { l1_bytes: 1 << 30, l2_bytes: 1 << 30, ..avx2() };
    let refills = estimate_on(&model(PRODUCT), &huge_caches).refills;
    assert_eq!(refills, 3.0 * 8e6 / super::L2_BYTES_PER_CYCLE);
    assert!(estimate(PRODUCT).refills > 100.0 * refills);
}

#[test]
fn a_row_table_has_the_footprint_of_a_flat_array() {
    let mut scop = model(ROW_WISE);
    for array in &mut scop.arrays {
        array.storage = Storage::Rows { table: ValueId::new(0) };
        array.dimensions[0].stride = 8.into();
    }
    assert_eq!(estimate_on(&scop, &avx2()).memory, estimate(ROW_WISE).memory);
}

#[test]
fn a_math_call_without_errno_costs_as_much_as_one_with_errno() {
    let (mut body, handle) = (Body::default(), ValueId::new(0));
    let mut add_invariant = |ty| body.push(Instruction::new(Opcode::Invariant(handle), vec![], ty));
    let [argument, callee] =
        [Type::F64, Type::Other { like: handle, bytes: 8 }].map(&mut add_invariant);
    let estimate_units = |operation, operands| {
        estimate_timing(&body, &Instruction::compute(operation, operands, Type::F64), &avx2()).units
    };
    let with_errno = estimate_units(Operation::CallWithErrno(handle), vec![argument, callee]);
    assert_eq!(estimate_units(Operation::Opaque(handle), vec![argument, callee]), with_errno);
    // The extraction of a field from an aggregate.
    assert_eq!(estimate_units(Operation::Opaque(handle), vec![callee]), 1.0);
}

#[test]
fn only_a_known_trip_count_has_a_known_remainder() {
    assert_eq!(left_over(&TripCount::exact(250), 8.0), 2.0);
    assert_eq!(left_over(&TripCount::unknown().scale(0.25), 8.0), 3.5);
}
