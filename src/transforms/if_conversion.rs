//! Rewrites `if (mask) element = x` as `element = mask ? x : element`, where the element has been
//! loaded anyway, so that it can be kept in a register or a buffer.
//!
//! Memory must still be written only where the source writes it: another thread may own the other
//! elements. So the store keeps `mask` as its second operand, unless the nest is sure to store to
//! the element anyway. See [`Instruction::store_mask`].

mod arms;

pub use arms::join_arms;

use std::collections::HashMap;

use isl_sys::Result;

use super::speculation::is_always_accessed;
use super::value_numbering::LocalValueNumbering;
use crate::ir::{
    ArrayRef, BinaryOp, Body, CastOp, FloatPredicate, Instruction, InstructionId, IntPredicate,
    Opcode, Operation, Scop, Type,
};

pub fn if_convert_stores(scop: &mut Scop) -> Result<()> {
    let valid_params = &scop.valid_params();
    let (statements, arrays) = (&mut scop.statements.raw, &scop.arrays);
    let mut bodies = Vec::new();
    for statement in statements.iter() {
        bodies.push(if_convert_body(&statement.body, |store, array_ref| {
            let is_as_wide_store =
                |other: &Instruction| other.is_store() && other.ty.bytes() >= store.ty.bytes();
            Ok(arrays[array_ref.array].is_register()
                || is_always_accessed(
                    statements,
                    (statement, array_ref),
                    valid_params,
                    is_as_wide_store,
                )?)
        })?);
    }
    statements.iter_mut().zip(bodies).for_each(|(statement, body)| statement.body = body);
    Ok(())
}

/// `may_drop_mask` tells whether a predicated store may write its element unconditionally.
fn if_convert_body(
    body: &Body,
    may_drop_mask: impl Fn(&Instruction, &ArrayRef) -> Result<bool>,
) -> Result<Body> {
    let mut converted = Body::default();
    let mut renamed: Vec<InstructionId> = Vec::new();
    // The unpredicated loads since the last store.
    let mut loads: HashMap<(&ArrayRef, Type), InstructionId> = HashMap::new();
    for original in &body.instructions {
        let mut instruction = original.with_inputs(|input| renamed[input.index()]);
        let ty = instruction.ty;
        match (&original.opcode, instruction.predicate) {
            (Opcode::Load(array_ref), None) if !matches!(ty, Type::Other { .. }) => {
                loads.insert((array_ref, ty), converted.instructions.next_idx());
            }
            (Opcode::Store(array_ref), Some(mask)) => {
                if let Some(&old) = loads.get(&(array_ref, ty)) {
                    let operands =
                        vec![strip_freeze(&converted, mask), instruction.operands[0], old];
                    let select = Instruction::compute(Operation::Select, operands, ty);
                    instruction.operands = vec![converted.instructions.push(select)];
                    instruction
                        .operands
                        .extend((!may_drop_mask(original, array_ref)?).then_some(mask));
                    instruction.predicate = None;
                }
            }
            _ => {}
        }
        if original.is_store() {
            loads = HashMap::new();
        }
        renamed.push(converted.instructions.push(instruction));
    }
    Ok(converted)
}

/// The condition that the front end froze to make `predicate`, or else `predicate`. A branch that
/// always runs cannot be on poison, and LLVM finds a minimum or a maximum only without the `freeze`.
fn strip_freeze(body: &Body, predicate: InstructionId) -> InstructionId {
    match &body[predicate] {
        Instruction {
            opcode: Opcode::Compute(Operation::Freeze, _),
            source: None,
            operands,
            ..
        } => operands[0],
        _ => predicate,
    }
}

/// How to tell, after many stores to a copy of an element, whether the source stored to it. Either
/// way the copy has a *state*: an integer of the element's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaskTracking {
    /// The state is the union of the stores' masks.
    Accumulated,
    /// The state is the initial value, and costs nothing to maintain. Each store is
    /// `if (x < element) element = x` with one strict order, so the element never returns to an
    /// earlier value, and has changed exactly if some mask held.
    Monotonic,
}

impl MaskTracking {
    /// For all `stores` to one element, each with its body. `None` if none of them has a mask.
    pub fn choose(stores: &[(&Body, &Instruction)]) -> Option<Self> {
        stores.iter().find(|(_, store)| store.is_if_converted_store())?;
        let mut orderings = stores.iter().map(|(body, store)| find_ordering(body, store));
        let first = orderings.next()?;
        let is_monotonic = first.is_some() && orderings.all(|ordering| ordering == first);
        Some(if is_monotonic { Self::Monotonic } else { Self::Accumulated })
    }

    /// The state of a copy that holds `initial_value`.
    pub fn build_initial_state(
        self,
        builder: &mut LocalValueNumbering,
        initial_value: InstructionId,
    ) -> InstructionId {
        match self {
            Self::Accumulated => build_splat(builder, initial_value, 0),
            Self::Monotonic => build_integer_bits(builder, initial_value),
        }
    }

    /// The [`Self::Accumulated`] state after a store with `mask`, or with none.
    pub fn build_accumulation(
        builder: &mut LocalValueNumbering,
        state: InstructionId,
        mask: Option<InstructionId>,
    ) -> InstructionId {
        let Some(mask) = mask else { return build_splat(builder, state, 1) };
        let Instruction { ty, width, .. } = *builder.instruction(state);
        let cast = if ty == Type::BOOL { CastOp::BitCast } else { CastOp::SExt };
        let extended = Instruction::compute(Operation::Cast(cast), vec![mask], ty);
        let operands = vec![state, builder.compute(extended.with_width(width))];
        builder.compute(
            Instruction::compute(Operation::Binary(BinaryOp::Or), operands, ty).with_width(width),
        )
    }

    /// The mask with which to store `final_value`.
    pub fn build_mask(
        self,
        builder: &mut LocalValueNumbering,
        state: InstructionId,
        final_value: InstructionId,
    ) -> InstructionId {
        // The state is still the initial one where nothing was stored.
        let operands = vec![state, self.build_initial_state(builder, final_value)];
        let width = builder.instruction(state).width;
        let differs =
            Instruction::compute(Operation::IntCompare(IntPredicate::Ne), operands, Type::BOOL);
        let differs = builder.compute(differs.with_width(width));
        builder.compute(
            Instruction::compute(Operation::Freeze, vec![differs], Type::BOOL).with_width(width),
        )
    }
}

/// The integer `bits` with the size and the width of `template`.
fn build_splat(
    builder: &mut LocalValueNumbering,
    template: InstructionId,
    bits: u128,
) -> InstructionId {
    let Instruction { ty, width, .. } = *builder.instruction(template);
    let scalar =
        builder.compute(Instruction::new(Opcode::Constant(bits), Vec::new(), ty.as_integer()));
    let vector = Instruction::new(Opcode::BuildVector, vec![scalar], ty.as_integer());
    if width == 1 { scalar } else { builder.compute(vector.with_width(width)) }
}

fn build_integer_bits(builder: &mut LocalValueNumbering, value: InstructionId) -> InstructionId {
    let Instruction { ty, width, .. } = *builder.instruction(value);
    let cast = Instruction::compute(Operation::Cast(CastOp::BitCast), vec![value], ty.as_integer());
    if ty == ty.as_integer() { value } else { builder.compute(cast.with_width(width)) }
}

/// The strict comparison of the new value with the old one that the mask of `store` implies.
fn find_ordering(body: &Body, store: &Instruction) -> Option<Operation> {
    let (mask, select) = (store.store_mask()?, &body.instructions[store.operands[0]]);
    let (Opcode::Compute(Operation::Select, _), &[_, new, old]) =
        (&select.opcode, select.operands.as_slice())
    else {
        return None;
    };
    let (mut conjuncts, mut visited_count) = (vec![mask], 0);
    while let Some(conjunct) = conjuncts.pop().filter(|_| visited_count < 16) {
        visited_count += 1;
        let Instruction { opcode, operands, .. } = &body.instructions[conjunct];
        let Opcode::Compute(operation, _) = opcode else { continue };
        match (operation, swap_strict_comparison(operation)) {
            (Operation::Freeze | Operation::Binary(BinaryOp::And), _) => conjuncts.extend(operands),
            (_, Some(_)) if *operands == [new, old] => return Some(operation.clone()),
            (_, Some(swapped)) if *operands == [old, new] => return Some(swapped),
            _ => {}
        }
    }
    None
}

/// The comparison with its operands exchanged, if `operation` is a strict order.
fn swap_strict_comparison(operation: &Operation) -> Option<Operation> {
    use IntPredicate::{Sgt, Slt, Ugt, Ult};
    let pairs = [
        [Slt, Sgt].map(Operation::IntCompare),
        [Ult, Ugt].map(Operation::IntCompare),
        [FloatPredicate::Olt, FloatPredicate::Ogt].map(Operation::FloatCompare),
    ];
    pairs
        .into_iter()
        .find(|pair| pair.contains(operation))?
        .into_iter()
        .find(|other| other != operation)
}
