//! Builds the instructions of one statement.

use inkwell::values::InstructionOpcode as LlvmOpcode;
use isl_sys::{Map, Set};

use super::assembler::StatementAssembler;
use super::partition::PhiWrite;
use super::statement_builder::StatementBuilder;
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::arrays::Placement;
use crate::frontend::arrays::references::{AccessSite, BYTE_TRIPLE};
use crate::frontend::detection::InstructionKind;
use crate::frontend::operations::operation;
use crate::ir::{
    AccessRelation, ArrayId, BinaryOp, CastOp, FastMath, Instruction, InstructionId, MemoryKind,
    Opcode, Operation, Type,
};
use crate::llvm::{BlockId, TypeClass, Value};

impl<'ir> StatementAssembler<'_, '_, 'ir> {
    pub(super) fn create_scalar_placement(&self, array: ArrayId, depth: usize) -> Vec<Placement> {
        let relation = Map::from_domain(Set::universe(self.model.symbols.iterator_space(depth)));

        vec![(None, AccessRelation { array, relation })]
    }

    /// Writes the value to a scalar if there is one, and else reads the scalar.
    pub(super) fn access_scalar(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        array: ArrayId,
        stored: Option<InstructionId>,
        predicate: Option<InstructionId>,
    ) -> InstructionId {
        let value_id = builder.access(
            self.create_scalar_placement(array, builder.depth),
            stored,
            self.memory.arrays[array].element,
            1,
            predicate,
        );
        if let crate::ir::Storage::Scalar { value } = self.memory.arrays[array].storage {
            builder.body[value_id].source = Some(value)
                .filter(|_| self.memory.arrays[array].kind == MemoryKind::Phi && stored.is_none());
        }
        value_id
    }

    pub(super) fn access_site(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        site: AccessSite<'ir>,
        stored: Option<InstructionId>,
        (ty, align): (Type, u32),
        predicate: Option<InstructionId>,
    ) -> Result<InstructionId> {
        let placements = self.memory.placements.get(&site).ok_or(RejectReason::IndirectAddress)?;
        let value_id = builder.access(placements.clone(), stored, ty, align, predicate);
        builder.sites.insert(value_id, site);
        builder.body[value_id].source = Some(self.model.symbols.intern_value(site.instruction));
        Ok(value_id)
    }

    fn access_memory(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        instruction: Value<'ir>,
        stored: Option<InstructionId>,
        ty: Type,
        align: u32,
    ) -> Result<InstructionId> {
        let runs = self.build_instruction_predicate(builder, instruction)?;
        let mut result = None;
        for (alternative, choices) in self
            .memory
            .choices
            .get(&instruction)
            .cloned()
            .unwrap_or(vec![Vec::new()])
            .into_iter()
            .enumerate()
        {
            let built =
                choices.into_iter().map(|choice| self.build_select_condition(builder, choice));
            let conditions = built.chain(runs.map(Ok)).collect::<Result<_>>()?;
            let predicate = builder.reduce(BinaryOp::And, conditions, Type::BOOL);
            let site =
                AccessSite { instruction, is_write: stored.is_some(), alternative, field: 0 };
            let value_id = match ty {
                BYTE_TRIPLE => self.access_byte_triple(builder, site, stored, predicate)?,
                _ => self.access_site(builder, site, stored, (ty, align), predicate)?,
            };
            let select = |(chosen, other)| {
                builder.compute(Operation::Select, vec![chosen, value_id, other], ty)
            };
            result =
                Some(predicate.zip(result.filter(|_| stored.is_none())).map_or(value_id, select));
        }
        result.ok_or(RejectReason::IndirectAddress)
    }

    /// Adds an instruction that belongs to the statement.
    pub(super) fn add_instruction(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        instruction: Value<'ir>,
        unit: &[BlockId],
    ) -> Result<()> {
        let value_id =
            match (self.region.classify(instruction)?, self.region.defining_block(instruction)) {
                (_, Some(block)) if instruction.is(LlvmOpcode::Phi) && block != unit[0] => {
                    let incoming = self.model.domains.incoming(instruction, block);
                    self.select_incoming_value(builder, &incoming)?
                }
                _ if instruction.is(LlvmOpcode::Phi) => {
                    let array = self.intern_scalar(instruction, MemoryKind::Phi)?;
                    self.access_scalar(builder, array, None, None)
                }
                _ if self.uses.indexed_loads.contains_key(&instruction) => {
                    self.build_indexed_load(builder, instruction)?
                }
                (InstructionKind::Load, _) => {
                    let ty = self.model.symbols.convert_type(instruction)?;
                    self.access_memory(builder, instruction, None, ty, instruction.alignment(0))?
                }
                (InstructionKind::Store, _) => {
                    let stored = self.build_value(builder, instruction.operand(0))?;
                    self.access_memory(
                        builder,
                        instruction,
                        Some(stored),
                        builder.body[stored].ty,
                        instruction.alignment(0),
                    )?
                }
                (effect @ (InstructionKind::MemSet | InstructionKind::MemCopy { .. }), _) => {
                    let ty = self.memory.mem_intrinsics[&instruction].element;
                    let align = |argument| instruction.alignment(argument).min(ty.bytes());
                    let element = match effect {
                        InstructionKind::MemSet => {
                            self.splat_byte(builder, instruction.operand(1), ty)?
                        }
                        _ => self.access_memory(builder, instruction, None, ty, align(1))?,
                    };
                    self.access_memory(builder, instruction, Some(element), ty, align(0))?
                }
                _ => self.build_computation(builder, instruction, true)?,
            };
        builder.values.insert(instruction, value_id);
        Ok(())
    }

    pub(super) fn add_phi_write(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        write: &PhiWrite<'ir>,
    ) -> Result<()> {
        let is_exit = write.target == self.region.exit;
        let array = self.intern_scalar(
            write.phi,
            if is_exit { MemoryKind::ExitPhi } else { MemoryKind::Phi },
        )?;
        let value = self.select_incoming_value(builder, &write.incoming)?;
        // A needless write does no harm unless it could overwrite that of the edge really taken.
        let guard = |block: BlockId| {
            self.model.domains.blocks.get(&block).and_then(|reached| reached.guard)
        };
        let is_unconditional =
            |block: BlockId| guard(block).is_none() || guard(block) == guard(write.target);
        let mut predicate = None;
        if guard(builder.block).is_some()
            && !write.incoming.iter().any(|(_, from)| is_unconditional(*from))
        {
            let sources = write
                .incoming
                .iter()
                .map(|(_, from)| self.build_block_predicate(builder, *from))
                .collect::<Result<Vec<_>>>()?;
            predicate =
                builder.reduce(BinaryOp::Or, sources.into_iter().flatten().collect(), Type::BOOL);
        }
        self.access_scalar(builder, array, Some(value), predicate);
        Ok(())
    }

    /// The value from the last of these blocks to run.
    fn select_incoming_value(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        incoming: &[(Value<'ir>, BlockId)],
    ) -> Result<InstructionId> {
        let mut chosen = None;
        for &(value, from) in incoming {
            let value_id = self.build_value(builder, value)?;
            let runs =
                if chosen.is_some() { self.build_block_predicate(builder, from)? } else { None };
            let select = |(runs, other)| {
                builder.compute(
                    Operation::Select,
                    vec![runs, value_id, other],
                    builder.body[value_id].ty,
                )
            };
            chosen = Some(runs.zip(chosen).map_or(value_id, select));
        }
        chosen.ok_or(RejectReason::Unsupported)
    }

    fn splat_byte(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        byte: Value<'ir>,
        ty: Type,
    ) -> Result<InstructionId> {
        const ONES: i128 = 0x0101_0101_0101_0101;
        if let Some(constant) = byte.bits() {
            return Ok(builder.constant(i128::from(constant) * ONES, ty));
        }
        let (mut value_id, integer) =
            (self.build_value(builder, byte)?, Type::Int { bits: 8 * ty.bytes() });
        if ty.bytes() > 1 {
            let operands = vec![
                builder.compute(Operation::Cast(CastOp::ZExt), vec![value_id], integer),
                builder.constant(ONES, integer),
            ];
            value_id = builder.compute(Operation::Binary(BinaryOp::Mul), operands, integer);
        }
        Ok(if ty == integer {
            value_id
        } else {
            builder.compute(Operation::Cast(CastOp::BitCast), vec![value_id], ty)
        })
    }

    pub(super) fn build_computation(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        instruction: Value<'ir>,
        is_in_place: bool,
    ) -> Result<InstructionId> {
        let source = self.model.symbols.intern_value(instruction);
        let operation = match self.region.classify(instruction)? {
            InstructionKind::CallWithErrno(_) => Operation::CallWithErrno(source),
            InstructionKind::SqrtWithErrno => Operation::SqrtWithErrno,
            _ => operation(instruction).unwrap_or(Operation::Opaque(source)),
        };
        let skips_callee = matches!(operation, Operation::Intrinsic(_) | Operation::SqrtWithErrno);
        let inputs =
            instruction.operands().take(instruction.operands().count() - usize::from(skips_callee));
        let operands =
            inputs.map(|operand| self.build_value(builder, operand)).collect::<Result<_>>()?;
        let is_safe = operation.is_speculatable() && !operation.may_raise_exception()
            || matches!(operation, Operation::Binary(_))
                && instruction.operand(1).integer() > Some(0);
        let predicate = if is_in_place && !is_safe {
            self.build_instruction_predicate(builder, instruction)?
        } else {
            None
        };
        let opcode = Opcode::Compute(operation, FastMath(instruction.flags().fast_math));
        let computed =
            Instruction::new(opcode, operands, self.model.symbols.convert_type(instruction)?);
        let computed = Instruction { predicate, source: Some(source), ..computed };
        self.push_computation(builder, instruction, computed)
    }

    /// A value as this statement gets it: from an earlier instruction, by recomputing it, or from a
    /// scalar.
    pub(super) fn build_value(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        value: Value<'ir>,
    ) -> Result<InstructionId> {
        let value = self.model.fold_trivial_phis(value);
        if let Some(value_id) = builder.values.get(&value) {
            return Ok(*value_id);
        }
        let ty = self.model.symbols.convert_type(value)?;
        let is_data = !value.is_constant()
            && !matches!(value.type_class(), TypeClass::Int(_) | TypeClass::Pointer);
        let value_id = match (
            value.bits().filter(|_| value.type_class() != TypeClass::Other),
            self.region.defining_block(value),
        ) {
            (Some(bits), _) => builder.push(Opcode::Constant(bits.into()), Vec::new(), ty),
            (_, None) if !(is_data && self.region.options.analyze_read_only_scalars) => builder
                .push(Opcode::Invariant(self.model.symbols.intern_value(value)), Vec::new(), ty),
            (_, Some(_)) if self.uses.is_recomputable(self.model, value)? => {
                self.recompute(builder, value, ty)?
            }
            _ => {
                let array = self.intern_scalar(value, MemoryKind::Value)?;
                self.access_scalar(builder, array, None, None)
            }
        };
        builder.values.insert(value, value_id);
        Ok(value_id)
    }
}
