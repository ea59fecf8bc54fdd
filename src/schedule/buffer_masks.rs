//! Carries the masks of if-converted stores through a local buffer.
//!
//! The buffer gains an outermost dimension of two planes: the values, and the state from which the
//! copy-out computes its mask. See [`MaskTracking`].

use std::rc::Rc;

use super::tree::{BufferExtent, LocalBuffer, ScheduleTree};
use crate::ir::{ArrayId, ArrayRef, Body, Instruction, InstructionId, Opcode, Scop};
use crate::transforms::if_conversion::MaskTracking;
use crate::transforms::value_numbering::{LocalValueNumbering, VectorRef};

const VALUE_PLANE: i64 = 0;
const STATE_PLANE: i64 = 1;

/// Which accesses to the buffer a subtree holds.
#[derive(Clone, Copy, PartialEq)]
enum BufferPhase {
    CopyIn,
    Body,
    CopyOut,
}

/// If `body` has if-converted stores to the buffer of `local`, masks the copy-out with them.
pub fn add_store_masks(scop: &mut Scop, local: &mut LocalBuffer, body: &mut ScheduleTree) {
    let buffer = local.buffer;
    let stores = body.leaves().flat_map(|leaf| {
        let accesses = leaf.body.accesses();
        accesses
            .filter(move |(access, array_ref)| access.is_store() && array_ref.array == buffer)
            .map(|(store, _)| (&*leaf.body, store))
    });
    let Some(tracking) = MaskTracking::choose(&stores.collect::<Vec<_>>()) else { return };
    let dimensions = &mut scop.arrays[buffer].dimensions;
    dimensions.insert(0, dimensions[0].clone());
    local.layout.insert(0, BufferExtent::RegisterTile(2));
    let copy_out = local.copy_out.as_deref_mut().expect("a written buffer is copied out");
    let trees = [
        (&mut *local.copy_in, BufferPhase::CopyIn),
        (body, BufferPhase::Body),
        (copy_out, BufferPhase::CopyOut),
    ];
    for (tree, phase) in trees {
        tree.for_each_leaf(&Default::default(), &mut |leaf, _| {
            leaf.body = Rc::new(track_masks(&leaf.body, buffer, tracking, phase));
        });
    }
}

fn track_masks(body: &Body, buffer: ArrayId, tracking: MaskTracking, phase: BufferPhase) -> Body {
    let mut builder = LocalValueNumbering::default();
    let mut renamed: Vec<InstructionId> = Vec::new();
    let mut loaded_state = None;
    for original in &body.instructions {
        let mut instruction = original.with_inputs(|input| renamed[input.index()]);
        let Some(array_ref) = original.array_ref().filter(|array_ref| array_ref.array == buffer)
        else {
            if let Some(state) = loaded_state.filter(|_| instruction.is_store()) {
                let mask = tracking.build_mask(&mut builder, state, instruction.operands[0]);
                instruction.operands.push(mask);
            }
            renamed.push(builder.push(instruction));
            continue;
        };
        let state_ref = select_plane(array_ref, STATE_PLANE);
        let create_state_access = |opcode, operands| Instruction {
            align: original.align,
            ..Instruction::new(opcode, operands, original.ty.as_integer())
        };
        let load_state = |builder: &mut LocalValueNumbering| {
            let load = create_state_access(Opcode::Load(state_ref.clone()), Vec::new());
            builder.load(VectorRef::single(&state_ref), load)
        };
        let mask = instruction.store_mask();
        instruction.operands.truncate(1);
        let stored = instruction.operands.first().copied();
        *instruction.array_ref_mut().expect("it is an access") =
            select_plane(array_ref, VALUE_PLANE);
        renamed.push(builder.push(instruction));
        let new_state = match (phase, stored) {
            (BufferPhase::CopyIn, Some(value)) => tracking.build_initial_state(&mut builder, value),
            (BufferPhase::Body, Some(_)) if tracking == MaskTracking::Accumulated => {
                let state = load_state(&mut builder);
                MaskTracking::build_accumulation(&mut builder, state, mask)
            }
            (BufferPhase::CopyOut, _) => {
                loaded_state = Some(load_state(&mut builder));
                continue;
            }
            _ => continue,
        };
        let store = create_state_access(Opcode::Store(state_ref.clone()), vec![new_state]);
        builder.store(VectorRef::single(&state_ref), store);
    }
    builder.finish()
}

fn select_plane(array_ref: &ArrayRef, plane: i64) -> ArrayRef {
    let mut in_plane = array_ref.clone();
    in_plane.subscripts.insert(0, plane.into());
    in_plane
}
