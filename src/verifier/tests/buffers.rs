//! Plans whose local buffers hold something else than their users expect.

use std::rc::Rc;

use super::assert_rejected;
use crate::ir::testing::examples::{MIN_PLUS, PRODUCT, SOLVE};
use crate::ir::{BinaryOp, Body, Opcode, Operation};
use crate::schedule::tree::{Remainder, ScheduleTree};
use crate::verifier::VerifierError;

const SCALED_PRODUCT: &str = "
    for i: 0 <= i < n
      for j: 0 <= j < n
        for k: 0 <= k < n
          C[i, j] = C[i, j] + $alpha * A[i, k] * (B[k, j] * $beta)";

fn mutate_leaves(tree: &mut ScheduleTree, mutate: impl Fn(&mut Body)) -> bool {
    tree.for_each_leaf(&Default::default(), &mut |leaf, _| mutate(Rc::make_mut(&mut leaf.body)));
    true
}

#[track_caller]
fn assert_copy_in_rejected(text: &str, mutate: impl Fn(&mut Body)) {
    assert_rejected(text, VerifierError::BufferContents, |tree| match tree {
        ScheduleTree::LocalBuffer(local, _) => mutate_leaves(&mut local.copy_in, &mutate),
        _ => false,
    });
}

/// Moves the first load, or the first store, one element along its row.
fn shift_access(body: &mut Body, filter: fn(&crate::ir::Instruction) -> bool) {
    let access = body.instructions.iter_mut().find(|instruction| filter(instruction)).unwrap();
    let array_ref = access.array_ref_mut().unwrap();
    *array_ref = array_ref.offset_in_row(1);
}

#[test]
fn rejects_pack_of_other_elements() {
    assert_copy_in_rejected(PRODUCT, |body| shift_access(body, |access| access.is_load()));
}

#[test]
fn rejects_pack_with_other_layout() {
    assert_copy_in_rejected(PRODUCT, |body| shift_access(body, |access| access.is_store()));
}

#[test]
fn rejects_pack_of_other_expression() {
    assert_copy_in_rejected(SCALED_PRODUCT, |body| {
        for instruction in &mut body.instructions {
            if let Opcode::Compute(operation, _) = &mut instruction.opcode {
                *operation = Operation::Binary(BinaryOp::FAdd);
            }
        }
    });
}

#[test]
fn rejects_pack_that_is_not_filled_completely() {
    assert_rejected(PRODUCT, VerifierError::Coverage, |tree| {
        let ScheduleTree::LocalBuffer(local, _) = tree else { return false };
        let ScheduleTree::RegisterTile(tile, _) = local.copy_in.children_mut().remove(0) else {
            return false;
        };
        tile.dimensions[0].size -= 1;
        true
    });
}

#[test]
fn rejects_copy_out_to_other_elements() {
    assert_rejected(SOLVE, VerifierError::BufferContents, |tree| match tree {
        ScheduleTree::LocalBuffer(local, _) => (local.copy_out.as_mut()).is_some_and(|copy_out| {
            mutate_leaves(copy_out, |body| shift_access(body, |access| access.is_store()))
        }),
        _ => false,
    });
}

#[test]
fn rejects_leaf_without_its_store_mask() {
    assert_rejected(MIN_PLUS, VerifierError::BufferContents, |tree| match tree {
        ScheduleTree::Block(_) => mutate_leaves(tree, remove_store_masks),
        _ => false,
    });
}

#[test]
fn rejects_copy_out_without_its_store_mask() {
    assert_rejected(MIN_PLUS, VerifierError::BufferContents, |tree| {
        let ScheduleTree::RegisterTile(tile, _) = tree else { return false };
        let Remainder::Separate(remainder) = &mut tile.remainder else { return false };
        let ScheduleTree::LocalBuffer(local, _) = &mut **remainder else { return false };
        mutate_leaves(local.copy_out.as_mut().unwrap(), remove_store_masks)
    });
}

fn remove_store_masks(body: &mut Body) {
    let stores = body.instructions.iter_mut().filter(|instruction| instruction.is_store());
    stores.for_each(|store| store.operands.truncate(1));
}
