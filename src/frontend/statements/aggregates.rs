//! Gives each field of a small record its own instructions, where the IR moves the record as one
//! value.
//!
//! Such a value is *split* into *fields*. It may be the `<2 x float>` in which a calling convention
//! passes two fields, a wide integer or a short `memcpy` that copies several, or the result of the
//! library call that recomputes a complex product when both parts come out as NaN.
//!
//! ```text
//! v = load <2 x float> A[i];  x = extractelement v, 1      becomes      x = load float A[i][1]
//! ```
//!
//! If a split value has a use that needs it whole, the model is built again with nothing split.

use std::collections::BTreeMap;

use index_vec::IndexVec;
use inkwell::values::{BasicValueEnum, InstructionOpcode as LlvmOpcode};

use super::assembler::StatementAssembler;
use super::statement_builder::StatementBuilder;
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::arrays::aggregates::AggregateFields;
use crate::frontend::arrays::references::AccessSite;
use crate::ir::{Array, ArrayId, Instruction, InstructionId, Opcode, Operation, Storage, Type};
use crate::llvm::value_of;

/// A statement while it is rewritten.
struct FieldRewriter<'a, 'ir> {
    old: &'a StatementBuilder<'ir>,
    new: StatementBuilder<'ir>,
    /// For each old instruction, the new one, or one for each field.
    new_ids: IndexVec<InstructionId, Vec<InstructionId>>,
}

impl<'ir> StatementAssembler<'_, '_, 'ir> {
    /// Rewrites the statements with instructions for each field.
    pub(super) fn split_aggregates(
        &mut self,
        builders: &mut [StatementBuilder<'ir>],
    ) -> Result<()> {
        if self.memory.aggregate_fields.is_empty() {
            return Ok(());
        }
        let outcome = self.split_scalars().and_then(|scalars| {
            builders.iter_mut().try_for_each(|builder| {
                let new = StatementBuilder::new(
                    builder.name.clone(),
                    builder.block,
                    builder.domain,
                    builder.depth,
                );
                let mut rewrite = FieldRewriter { old: builder, new, new_ids: IndexVec::new() };
                for id in builder.body.ids() {
                    let placement = self.split_instruction(&mut rewrite, id, &scalars)?;
                    rewrite.new_ids.push(placement);
                }
                *builder = rewrite.new;
                Some(())
            })
        });
        self.model.restart.keeps_records_whole = outcome.is_none();
        self.model.restart.is_requested |= outcome.is_none();
        outcome.ok_or(RejectReason::Unsupported)
    }

    /// A scalar for each field of the scalars that hold split values.
    fn split_scalars(&mut self) -> Option<BTreeMap<ArrayId, Vec<ArrayId>>> {
        let mut scalars = BTreeMap::new();
        for (id, whole) in self.memory.arrays.clone().into_iter_enumerated() {
            let Storage::Scalar { value } = whole.storage else { continue };
            let Some(&fields) =
                self.memory.aggregate_fields.get(&self.model.symbols.values.representative(value)?)
            else {
                continue;
            };
            if whole.is_live_out {
                return None;
            }
            let field = |field| {
                let name = self.model.symbols.names.unique(format!("{}_{field}", whole.name));
                self.memory.arrays.push(Array { name, element: fields.ty, ..whole.clone() })
            };
            scalars.insert(id, (0..fields.count).map(field).collect());
        }
        Some(scalars)
    }

    fn split_instruction(
        &mut self,
        rewrite: &mut FieldRewriter<'_, 'ir>,
        id: InstructionId,
        scalars: &BTreeMap<ArrayId, Vec<ArrayId>>,
    ) -> Option<Vec<InstructionId>> {
        let original = &rewrite.old.body[id];
        let split = |index: usize| {
            Some(&rewrite.new_ids[*original.operands.get(index)?]).filter(|all| all.len() > 1)
        };
        match original.opcode {
            Opcode::Load(_) | Opcode::Store(_) => self.split_access(rewrite, id, scalars),
            Opcode::Index(_) => {
                Some(vec![rewrite.new.index(rewrite.old.indices[&id].clone(), original.ty)])
            }
            Opcode::Compute(Operation::Opaque(id), _) => {
                let instruction = self.model.symbols.values.representative(id)?;
                let field_index_of =
                    |index| usize::try_from(instruction.operand(index).integer()?).ok();
                match (
                    instruction.opcode()?,
                    self.memory.aggregate_fields.get(&instruction),
                    split(0),
                ) {
                    (LlvmOpcode::ExtractElement, _, Some(all)) => {
                        Some(vec![*all.get(field_index_of(1)?)?])
                    }
                    (LlvmOpcode::ExtractValue, _, Some(all)) => {
                        let field = *instruction.instruction()?.get_indices().first()?;
                        Some(vec![*all.get(field as usize)?])
                    }
                    (LlvmOpcode::InsertElement, Some(&fields), _) => {
                        let mut all =
                            self.split_into_fields(rewrite, original.operands[0], fields)?;
                        *all.get_mut(field_index_of(2)?)? = rewrite.whole(original.operands[1])?;
                        Some(all)
                    }
                    (LlvmOpcode::Call, Some(&fields), _) => {
                        let (_callee, arguments) = original.operands.split_last()?;
                        let when = rewrite.whole(original.predicate?)?;
                        let mut operands = vec![when, rewrite.new.constant(0, fields.ty)];
                        for argument in arguments {
                            operands.push(rewrite.whole(*argument)?);
                        }
                        let part = |part| {
                            rewrite.new.compute(
                                Operation::ColdPathCall { call: id, part },
                                operands.clone(),
                                fields.ty,
                            )
                        };
                        Some([0, 1].map(part).into())
                    }
                    _ => rewrite.copy(original),
                }
            }
            Opcode::Compute(Operation::Select, _) => {
                let when = rewrite.whole(original.operands[0])?;
                let fields = match split(1).or(split(2)) {
                    Some(all) => {
                        AggregateFields { ty: rewrite.new.body[all[0]].ty, count: all.len() }
                    }
                    None => AggregateFields { ty: original.ty, count: 1 },
                };
                let yes = self.split_into_fields(rewrite, original.operands[1], fields)?;
                let no = self.split_into_fields(rewrite, original.operands[2], fields)?;
                let choose = |(yes, no)| rewrite.select(original, [when, yes, no], fields.ty);
                Some(yes.into_iter().zip(no).map(choose).collect())
            }
            _ => rewrite.copy(original),
        }
    }

    fn split_access(
        &mut self,
        rewrite: &mut FieldRewriter<'_, 'ir>,
        access: InstructionId,
        scalars: &BTreeMap<ArrayId, Vec<ArrayId>>,
    ) -> Option<Vec<InstructionId>> {
        let (original, placements) = (&rewrite.old.body[access], &rewrite.old.accesses[&access]);
        let site = rewrite.old.sites.get(&access);
        let split = site
            .and_then(|site| Some((*site, *self.memory.aggregate_fields.get(&site.instruction)?)));
        let (ty, placements): (_, Vec<_>) = match (split, scalars.get(&placements[0].1.array)) {
            (Some((site, fields)), _) => {
                let new_ids = |field_index| {
                    self.memory.placements[&AccessSite { field: field_index, ..site }].clone()
                };
                (fields.ty, (0..fields.count).map(new_ids).collect())
            }
            (None, Some(parts)) => {
                let new_ids =
                    |part: &ArrayId| self.create_scalar_placement(*part, rewrite.old.depth);
                (self.memory.arrays[parts[0]].element, parts.iter().map(new_ids).collect())
            }
            (None, None) => (original.ty, vec![placements.clone()]),
        };
        let stored = match original.operands.first() {
            Some(stored) => self.split_into_fields(
                rewrite,
                *stored,
                AggregateFields { ty, count: placements.len() },
            )?,
            None => Vec::new(),
        };
        let predicate =
            original.predicate.map_or(Some(None), |old| rewrite.whole(old).map(Some))?;
        let build_access = |(field_index, new_ids)| {
            let stored = stored.get(field_index).copied();
            let new =
                rewrite.new.access(new_ids, stored, ty, original.align.min(ty.bytes()), predicate);
            rewrite.new.body[new].source = original.source;
            new
        };
        Some(placements.into_iter().enumerate().map(build_access).collect())
    }

    /// The fields of an old instruction that is split or constant. One of the fields' type is in
    /// each.
    fn split_into_fields(
        &self,
        rewrite: &mut FieldRewriter<'_, 'ir>,
        old: InstructionId,
        fields: AggregateFields,
    ) -> Option<Vec<InstructionId>> {
        let (new_ids, original) = (&rewrite.new_ids[old], &rewrite.old.body[old]);
        if rewrite.new.body[new_ids[0]].ty == fields.ty
            && [1, fields.count].contains(&new_ids.len())
        {
            return Some(new_ids.iter().copied().cycle().take(fields.count).collect());
        }
        let bits = |field: usize| match original.opcode {
            Opcode::Constant(0) => Some(0),
            Opcode::Invariant(id) => {
                let constant = self
                    .model
                    .symbols
                    .values
                    .representative(id)
                    .filter(|value| value.is_constant())?;
                let BasicValueEnum::VectorValue(vector) = constant.basic() else { return None };
                let index =
                    self.region.function.context().i32_type().const_int(field as u64, false);
                let element = vector.const_extract_element(index).into_float_value();
                value_of(element).bits().or(element.is_undef().then_some(0))
            }
            _ => None,
        };
        (0..fields.count)
            .map(|field| Some(rewrite.new.constant(bits(field)?.into(), fields.ty)))
            .collect()
    }
}

impl FieldRewriter<'_, '_> {
    fn whole(&self, old: InstructionId) -> Option<InstructionId> {
        if let [only] = self.new_ids[old][..] { Some(only) } else { None }
    }

    fn copy(&mut self, original: &Instruction) -> Option<Vec<InstructionId>> {
        original.inputs().try_for_each(|input| self.whole(input).map(drop))?;
        let copy = original.with_inputs(|input| self.new_ids[input][0]);
        Some(vec![self.new.body.push(copy)])
    }

    /// A `ColdPathCall` performs the select itself, on the cold path.
    fn select(
        &mut self,
        template: &Instruction,
        [when, yes, no]: [InstructionId; 3],
        ty: Type,
    ) -> InstructionId {
        let mut chosen = self.new.body[yes].clone();
        match chosen.opcode {
            _ if yes == no => return yes,
            Opcode::Compute(Operation::ColdPathCall { .. }, _) if chosen.operands[0] == when => {
                chosen.operands[1] = no;
            }
            _ => chosen = Instruction { operands: vec![when, yes, no], ty, ..template.clone() },
        }
        self.new.body.push(chosen)
    }
}
