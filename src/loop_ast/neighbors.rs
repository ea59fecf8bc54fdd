//! Takes a vector that lies between two loaded ones out of those, instead of loading it.
//!
//! A load that straddles two cache lines counts twice, and most of a stencil's do.

use index_vec::IndexVec;

use crate::ir::{ArrayRef, Body, Instruction, InstructionId, Opcode};

/// `body` with shuffles for loads, if any can be had. It must store to nothing that it loads, and its
/// vectors must run along the last subscript. Those that start in the column of `aligned` are loaded.
pub fn replace_loads_with_shuffles(body: &Body, aligned: &ArrayRef) -> Option<Body> {
    let is_plain = |instruction: &Instruction| {
        !instruction.is_store() && instruction.predicate.is_none() && instruction.width > 1
    };
    let find_load = |array_ref: ArrayRef, template: &Instruction| {
        let matches = |other: &Instruction| {
            is_plain(other) && other.array_ref() == Some(&array_ref) && other.ty == template.ty
        };
        body.instructions.position(matches)
    };
    let find_enclosing_loads = |instruction: &Instruction| {
        let (array_ref, width) = (
            instruction.array_ref().filter(|_| is_plain(instruction))?,
            i64::from(instruction.width),
        );
        let offset =
            array_ref.subscripts.last()?.offset_from(aligned.subscripts.last()?)?.rem_euclid(width);
        let ends = [
            find_load(array_ref.offset_in_row(-offset), instruction)?,
            find_load(array_ref.offset_in_row(width - offset), instruction)?,
        ];
        (offset > 0).then_some((ends, offset as u32))
    };
    let (mut new, mut is_changed) = (Body::default(), false);
    let mut renamed: IndexVec<InstructionId, Option<InstructionId>> =
        body.instructions.iter().map(|_| None).collect();
    for (id, instruction) in body.instructions.iter_enumerated() {
        let instruction = if let Some((ends, offset)) = find_enclosing_loads(instruction) {
            is_changed = true;
            let ends = ends.map(|end| {
                *renamed[end]
                    .get_or_insert_with(|| new.instructions.push(body.instructions[end].clone()))
            });
            let opcode = Opcode::Shuffle((offset..offset + instruction.width).collect());
            Instruction { opcode, operands: ends.into(), ..instruction.clone() }
        } else {
            instruction.with_inputs(|input| renamed[input].expect("inputs come first"))
        };
        renamed[id].get_or_insert_with(|| new.instructions.push(instruction));
    }
    is_changed.then_some(new)
}
