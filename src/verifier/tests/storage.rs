//! Illegal changes of storage, each a legal one with one thing changed.

use crate::ir::testing::examples::{PIVOTS, SCRATCH_PRODUCT, SWEEPS};
use crate::ir::{Affine, ArrayRef, Expr, Statement, StmtId, Symbol};
use crate::schedule::StorageRange;
use crate::schedule::tests::{model, planned};
use crate::schedule::tree::LoopKind;
use crate::transforms::expansion::expand_arrays;
use crate::transforms::{layout_skewing, node_splitting};
use crate::verifier::{VerifierError, contraction, storage};

/// Applies whichever rewrite suits the text, then `mutate`, and expects `error`.
#[track_caller]
fn assert_rejected(text: &str, error: VerifierError, mutate: impl FnOnce(&mut Vec<Statement>)) {
    let source = model(text);
    let mut scop = source.clone();
    expand_arrays(&mut scop, |_, _| true).unwrap();
    let scop = scop.normalize_domains().unwrap();
    let rewritten = node_splitting::split_nodes(&scop)
        .unwrap()
        .or(layout_skewing::skew_layouts(&scop).unwrap());
    let mut scop = rewritten.unwrap_or(scop);
    assert_eq!(storage::verify_storage(&source, &scop, scop.statements.len()), Ok(()));
    mutate(&mut scop.statements.raw);
    assert_eq!(storage::verify_storage(&source, &scop, scop.statements.len()), Err(error));
}

/// The index of the first statement whose name ends with `suffix`.
fn find_statement(statements: &[Statement], suffix: &str) -> usize {
    statements.iter().position(|item| item.name.ends_with(suffix)).expect("it has the statement")
}

/// Leaves out the instances whose `dimension` is below `min`.
fn narrow_domain(statement: &mut Statement, dimension: usize, min: i64) {
    let kept = (Affine::dimension(dimension) - min).nonnegative(statement.rank());
    statement.domain = statement.domain.clone().intersect(kept);
}

fn get_array_refs(statement: &mut Statement) -> impl Iterator<Item = &mut ArrayRef> {
    statement.body.instructions.iter_mut().filter_map(|value| value.array_ref_mut())
}

#[test]
fn rejects_lost_instances() {
    assert_rejected(SCRATCH_PRODUCT, VerifierError::Coverage, |statements| {
        narrow_domain(&mut statements[0], 0, 1)
    });
}

#[test]
fn rejects_subdomain_that_overlaps_another() {
    assert_rejected(PIVOTS, VerifierError::Coverage, |statements| {
        statements.extend(statements.last().cloned())
    });
}

#[test]
fn rejects_statements_in_another_order() {
    assert_rejected(SCRATCH_PRODUCT, VerifierError::Order, |statements| statements.reverse());
}

#[test]
fn rejects_subscript_left_in_the_old_coordinates() {
    assert_rejected(
        "for i: 0 <= i < n\n  for j: 0 <= j < n - i\n    B[i, i + j] = A[j]",
        VerifierError::Rewrite,
        |statements| {
            get_array_refs(&mut statements[0]).next().unwrap().subscripts =
                vec![Affine::dimension(1)];
        },
    );
}

#[test]
fn rejects_missing_copy_out() {
    assert_rejected(SCRATCH_PRODUCT, VerifierError::StaleValue, |statements| {
        drop(statements.remove(find_statement(statements, "_out")))
    });
}

#[test]
fn rejects_copy_out_before_the_last_store() {
    assert_rejected(SCRATCH_PRODUCT, VerifierError::StaleValue, |statements| {
        let index = find_statement(statements, "_out");
        statements.swap(index - 1, index);
    });
}

#[test]
fn rejects_copy_out_that_a_load_between_iterations_misses() {
    let text = "
        for t: 0 <= t < steps
          for i: 0 <= i < n
            s = A[t, i]
            B[t, i] = s * s
          C[0] = C[0] + s";
    assert_rejected(text, VerifierError::StaleValue, |statements| {
        let index = find_statement(statements, "_out");
        narrow_domain(&mut statements[index], 0, 1);
    });
}

#[test]
fn rejects_value_that_crosses_private_iterations() {
    assert_rejected(SCRATCH_PRODUCT, VerifierError::StaleValue, |statements| {
        let row = &mut get_array_refs(&mut statements[0]).next().unwrap().subscripts[0];
        *row = row.clone() + 1;
    });
}

#[test]
fn rejects_two_elements_in_one_location() {
    assert_rejected(SCRATCH_PRODUCT, VerifierError::Shared, |statements| {
        let private = get_array_refs(&mut statements[0]).next().unwrap().array;
        let private_refs = statements
            .iter_mut()
            .flat_map(get_array_refs)
            .filter(|array_ref| array_ref.array == private);
        private_refs.for_each(|array_ref| array_ref.subscripts[1] = 0.into());
    });
}

#[test]
fn rejects_snapshot_that_is_taken_too_early() {
    assert_rejected(PIVOTS, VerifierError::StaleValue, |statements| {
        for copy in statements.iter_mut().filter(|item| item.name.ends_with("_pivot")) {
            copy.loops[1].1 = (-1).into();
        }
    });
}

#[test]
fn rejects_skewed_copy_without_its_boundary() {
    assert_rejected(SWEEPS, VerifierError::StaleValue, |statements| {
        narrow_domain(&mut statements[0], 0, 1)
    });
}

#[test]
fn rejects_skewed_copy_of_more_than_the_sweep_reads() {
    assert_rejected(SWEEPS, VerifierError::ExtraAccess, |statements| {
        statements[0].domain = Affine::from(0).zero(2)
    });
}

/// Gives the scratch row of a plan that fuses blocks of rows the windows that `mutate` makes.
#[track_caller]
fn assert_ranges_rejected(
    text: &str,
    mutate: impl FnOnce(&mut Vec<StorageRange>, &crate::schedule::Plan),
) {
    let mut plan = planned(text);
    let (array, mut windows) = plan.allocate_buffers().unwrap().remove(0);
    assert_eq!(contraction::verify_contraction(&plan, array, &windows), Ok(()));
    mutate(&mut windows, &plan);
    assert_eq!(contraction::verify_contraction(&plan, array, &windows), Err(VerifierError::Shared));
}

#[test]
fn rejects_storage_range_that_is_too_short() {
    assert_ranges_rejected(SCRATCH_PRODUCT, |windows, _| {
        windows[1].length = (Affine::from(&windows[1].length) - 1).to_expr();
    });
}

#[test]
fn rejects_storage_range_that_moves_with_a_loop_around_only_some_accesses() {
    assert_ranges_rejected(SCRATCH_PRODUCT, |windows, plan| {
        let inner = plan.tree.loops().last().unwrap();
        windows[1].start = Affine::symbol(inner.variable);
    });
}

#[test]
fn rejects_storage_range_that_drops_the_front_before() {
    let mut plan = planned(SWEEPS);
    // Without its copies, all of the sheared grid's accesses are in the loop over fronts.
    let sweep = plan.scop.statements.iter().position(|item| item.rank() == 3).unwrap();
    let array = plan.scop.temporaries[0].array;
    plan.scop.statements.raw = vec![plan.scop.statements.raw.remove(sweep)];
    let (id, front) = (StmtId::new(0), Affine::dimension(2));
    let dimension = std::rc::Rc::new([(id, front)].into());
    plan.tree = crate::schedule::tree::ScheduleLoop::new(
        Symbol::new("front"),
        &dimension,
        1,
        LoopKind::Sequential,
    )
    .around(crate::schedule::tree::ScheduleTree::leaf(&plan.scop, id));
    plan.statements = 1;
    let rows =
        StorageRange { start: 0.into(), length: (Affine::symbol(Symbol::new("n")) + 1).to_expr() };
    let fronts =
        StorageRange { start: Affine::symbol(Symbol::new("front")) - 2, length: Expr::from(5) };
    assert_eq!(
        contraction::verify_contraction(&plan, array, &[fronts, rows]),
        Err(VerifierError::Shared)
    );
}
