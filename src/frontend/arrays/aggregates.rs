//! Finds the small records that the LLVM IR moves as one value, and gives each field a reference.

use inkwell::types::BasicTypeEnum;
use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::builder::interleave;
use super::references::{AccessCollector, AccessSite, Reference, group_by_base};
use crate::frontend::detection::is_complex_arithmetic;
use crate::frontend::style::AggregateStyle;
use crate::ir::Type;
use crate::llvm::Value;

pub const MAX_FIELDS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct AggregateFields {
    pub ty: Type,
    pub count: usize,
}

impl<'ir> AccessCollector<'_, '_, 'ir> {
    pub(super) fn may_split(&self) -> bool {
        self.model.style.aggregates == AggregateStyle::Scalarized
            && !self.model.restart.keeps_records_whole
    }

    /// Decides which instructions are split, and gives each field of an access its own reference.
    pub(super) fn split_references(&mut self) {
        for (block, instruction) in self.model.domains.live_instructions() {
            if !self.may_split() || !self.uses.needed.contains(&instruction) {
                continue;
            }
            let is_guarded = self.model.domains.blocks[&block].guard.is_some();
            let fields = match instruction.opcode() {
                Some(LlvmOpcode::Load | LlvmOpcode::Phi | LlvmOpcode::InsertElement) => {
                    find_pair_fields(instruction)
                }
                Some(LlvmOpcode::Store) => find_pair_fields(instruction.operand(0)),
                Some(LlvmOpcode::Call) if is_guarded && is_complex_arithmetic(instruction) => {
                    find_pair_fields(instruction)
                }
                _ => None,
            };
            self.memory.aggregate_fields.extend(fields.map(|fields| (instruction, fields)));
        }
        self.split_pending();
        let mut by_base = group_by_base(&self.memory.references);
        // Only a reference that is narrower than another to the same base can be a field of it.
        for group in by_base.values_mut() {
            let max_bytes = group.iter().map(|reference| reference.ty.bytes()).max();
            group.retain(|reference| Some(reference.ty.bytes()) < max_bytes);
        }
        let references = self.memory.references.iter().filter(|_| self.may_split());
        let copies: Vec<_> =
            references.flat_map(|wide| self.find_wide_copy(wide, &by_base[&wide.base])).collect();
        self.memory.aggregate_fields.extend(copies);
        self.split_pending();
    }

    /// The instructions that copy or clear, through this reference, several elements that other
    /// references touch one by one.
    fn find_wide_copy(
        &self,
        wide: &Reference<'ir>,
        narrower: &[&Reference<'ir>],
    ) -> Vec<(Value<'ir>, AggregateFields)> {
        let access = wide.site.instruction;
        let value = if wide.site.is_write { access.operand(0) } else { access };
        let is_copy = |user: &Value<'ir>| user.is(LlvmOpcode::Store) && user.operand(0) == value;
        let instructions = match wide.ty {
            Type::Int { .. } if value.bits() == Some(0) => vec![access],
            Type::Int { .. } if value.is(LlvmOpcode::Load) && value.users().iter().all(is_copy) => {
                [value.users(), vec![value]].concat()
            }
            _ => return Vec::new(),
        };
        let fields = |narrow: &Reference<'ir>| {
            let count = (wide.ty.bytes() / narrow.ty.bytes()) as usize;
            let is_part = (2..=MAX_FIELDS).contains(&count)
                && wide.ty.bytes().is_multiple_of(narrow.ty.bytes())
                && !interleave(std::slice::from_ref(wide), std::slice::from_ref(narrow));
            is_part.then_some(AggregateFields { ty: narrow.ty, count })
        };
        let Some(fields) = narrower.iter().copied().find_map(fields) else { return Vec::new() };
        let is_inside = |instruction: &Value<'ir>| self.uses.needed.contains(instruction);
        let is_whole =
            |instruction: &Value<'ir>| !self.memory.aggregate_fields.contains_key(instruction);
        let is_free = instructions.iter().all(|item| is_inside(item) && is_whole(item));
        instructions.into_iter().filter(|_| is_free).map(|item| (item, fields)).collect()
    }

    /// Replaces each reference that is wider than its instruction's fields.
    fn split_pending(&mut self) {
        for whole in std::mem::take(&mut self.memory.references) {
            match self.memory.aggregate_fields.get(&whole.site.instruction) {
                Some(&fields) if fields.ty != whole.ty => self.add_field_references(&whole, fields),
                _ => self.memory.references.push(whole),
            }
        }
    }

    pub(super) fn add_field_references(
        &mut self,
        whole: &Reference<'ir>,
        AggregateFields { ty, count }: AggregateFields,
    ) {
        self.memory.references.extend((0..count).map(|field_index| Reference {
            site: AccessSite { field: field_index, ..whole.site },
            offset: whole.offset.clone() + field_index as i128 * i128::from(ty.bytes()),
            ty,
            ..whole.clone()
        }));
    }
}

/// The fields of two floats in a vector, or of two doubles in a structure.
fn find_pair_fields(value: Value) -> Option<AggregateFields> {
    let ty = match value.ty() {
        BasicTypeEnum::VectorType(ty) if ty.get_size() == 2 => ty.get_element_type(),
        BasicTypeEnum::StructType(ty) if value.is(LlvmOpcode::Call) => {
            ty.get_field_type_at_index(0)?
        }
        _ => return None,
    };
    let BasicTypeEnum::FloatType(ty) = ty else { return None };
    let ty = match ty.get_bit_width() {
        32 => Type::F32,
        64 if value.is(LlvmOpcode::Call) => Type::F64,
        _ => return None,
    };
    Some(AggregateFields { ty, count: 2 })
}
