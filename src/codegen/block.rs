//! Emits one block of straight-line code.

use index_vec::IndexVec;
use inkwell::types::{BasicType, BasicTypeEnum, VectorType};
use inkwell::values::{BasicValueEnum, IntValue};

use super::memory::Addresses;
use super::predication::MaskedValues;
use super::{Emitter, Result, Slot};
use crate::ir::{BinaryOp, Body, Instruction, InstructionId, Opcode, Operation, Type};
use crate::loop_ast::{BlockItem, find_skip_regions, is_lane_predicate, strip_broadcast};

/// The values of a block's instructions, as far as they have been emitted.
type EmittedValues<'ir> = IndexVec<InstructionId, Option<BasicValueEnum<'ir>>>;

/// What is known throughout a block or a skip region.
#[derive(Default)]
struct RegionState<'ir> {
    addresses: Addresses<'ir>,
    masked: MaskedValues<'ir>,
    /// A scalar predicate that has been branched on.
    true_predicate: Option<InstructionId>,
}

impl<'ir> Emitter<'_, '_, 'ir> {
    pub(super) fn emit_block(&mut self, body: &Body) -> Result<()> {
        let mut values: EmittedValues = body.instructions.iter().map(|_| None).collect();
        let items = find_skip_regions(body, self.target);
        self.emit_items(body, &items, &mut values, RegionState::default()).map(drop)
    }

    /// Returns the instructions that `items` contain.
    fn emit_items(
        &mut self,
        body: &Body,
        items: &[BlockItem],
        values: &mut EmittedValues<'ir>,
        mut state: RegionState<'ir>,
    ) -> Result<Vec<InstructionId>> {
        let mut emitted = Vec::new();
        for item in items {
            match item {
                BlockItem::Instruction(id) => {
                    values[*id] = Some(self.emit_instruction(body, *id, values, &mut state)?);
                    emitted.push(*id);
                }
                BlockItem::SkipRegion { predicate, items } => {
                    emitted.extend(self.emit_skip_region(body, *predicate, items, values)?);
                }
            }
        }
        Ok(emitted)
    }

    /// Returns the members of the region, whose `values` are zero where it was skipped.
    fn emit_skip_region(
        &mut self,
        body: &Body,
        predicate: InstructionId,
        items: &[BlockItem],
        values: &mut EmittedValues<'ir>,
    ) -> Result<Vec<InstructionId>> {
        let mask = values[predicate].expect("a predicate precedes its region");
        let true_predicate = Some(predicate).filter(|_| mask.is_int_value());
        let is_active = match true_predicate {
            Some(_) => self.emit_opaque_condition(mask)?,
            None => self.emit_any_lane(mask)?,
        };
        let state = RegionState { true_predicate, ..RegionState::default() };
        let [(members, taken), (_, skipped)] = self.emit_if(
            is_active,
            |this| this.emit_items(body, items, values, state),
            |_| Ok(Vec::new()),
        )?;
        // An invariant is defined before the nest. It may be an intrinsic, which no PHI can take.
        for id in members.iter().filter(|id| !matches!(body[**id].opcode, Opcode::Invariant(_))) {
            let value = values[*id].expect("a member has been emitted");
            let phi = self.builder().build_phi(value.get_type(), "")?;
            phi.add_incoming(&[(&value, taken), (&value.get_type().const_zero(), skipped)]);
            values[*id] = Some(phi.as_basic_value());
        }
        Ok(members)
    }

    fn emit_instruction(
        &mut self,
        body: &Body,
        id: InstructionId,
        values: &EmittedValues<'ir>,
        state: &mut RegionState<'ir>,
    ) -> Result<BasicValueEnum<'ir>> {
        let instruction = &body.instructions[id];
        let source = instruction.source.and_then(|source| self.fast.instruction(source));
        if let Some(location) = source.and_then(|source| source.get_debug_location()) {
            self.builder().set_current_debug_location(location);
        }
        let get_value = |input: InstructionId| values[input].expect("inputs are emitted first");
        let mut operands: Vec<_> = instruction.operands.iter().copied().map(get_value).collect();
        let mask = instruction.predicate.or(instruction.store_mask());
        let is_undecided = |mask: &_| Some(strip_broadcast(body, *mask)) != state.true_predicate;
        let mask = mask.filter(is_undecided).map(get_value);
        match &instruction.opcode {
            Opcode::Load(array_ref) | Opcode::Store(array_ref) => {
                let mut address = self.emit_address(array_ref, &mut state.addresses)?;
                let is_lane_access =
                    instruction.predicate.is_some_and(|id| is_lane_predicate(body, id));
                let mask = match mask {
                    Some(lane)
                        if is_lane_access || lane.is_int_value() && instruction.width > 1 =>
                    {
                        address = self.redirect_inactive_access(instruction, address, lane)?;
                        None
                    }
                    mask => mask,
                };
                self.emit_access(instruction, address, operands.first().copied(), mask)
            }
            Opcode::Prefetch(array_ref) => {
                let address = self.emit_address(array_ref, &mut state.addresses)?;
                // For reading, into every cache level, of data.
                let [read, locality, data] = [0, 3, 1].map(|flag| self.lane(flag).into());
                let operands = [address.into(), read, locality, data];
                self.call_intrinsic("llvm.prefetch", &[address.get_type().into()], &operands)?;
                Ok(address.into())
            }
            Opcode::Compute(operation, flags) => {
                let predicate = instruction.predicate.filter(|_| operation.may_raise_exception());
                let mut zero_outside = None;
                if let Some(predicate) = predicate {
                    let predicated = (id, get_value(predicate));
                    let is_zero =
                        self.mask_operands(body, predicated, &mut operands, &mut state.masked)?;
                    zero_outside = is_zero.then_some(predicate);
                }
                if matches!(operation, Operation::Binary(BinaryOp::FAdd | BinaryOp::FSub)) {
                    for (operand, value) in instruction.operands.iter().zip(&mut operands) {
                        if is_unfused_product(body, *operand) {
                            *value = self.emit_fusion_barrier(instruction, *value)?;
                        }
                    }
                }
                let mask = mask.filter(|_| predicate.is_none());
                let result =
                    self.emit_operation(instruction, operation, *flags, &operands, mask)?;
                state.masked.extend(zero_outside.map(|predicate| ((id, predicate), result)));
                Ok(result)
            }
            _ => self.emit_data_movement(instruction, &operands),
        }
    }

    /// A vector of `lanes`, or of one value in every lane.
    pub(super) fn emit_vector(
        &self,
        lanes: &[BasicValueEnum<'ir>],
        ty: Type,
        width: u32,
    ) -> Result<BasicValueEnum<'ir>> {
        let mut vector = self.llvm_type(ty, width).into_vector_type().get_poison();
        for (index, lane) in (0..).zip(lanes) {
            vector = self.builder().build_insert_element(vector, *lane, self.lane(index), "")?;
        }
        match lanes {
            [_] => self.shuffle(vector.into(), vector.into(), &vec![0; width as usize]),
            _ => Ok(vector.into()),
        }
    }

    fn emit_data_movement(
        &mut self,
        instruction: &Instruction,
        operands: &[BasicValueEnum<'ir>],
    ) -> Result<BasicValueEnum<'ir>> {
        let ty = self.llvm_type(instruction.ty, instruction.width);
        Ok(match &instruction.opcode {
            Opcode::Constant(bits) => {
                let integer = self.llvm_type(instruction.ty.as_integer(), 1).into_int_type();
                let constant =
                    integer.const_int_arbitrary_precision(&[*bits as u64, (*bits >> 64) as u64]);
                self.builder().build_bit_cast(constant, ty, "")?
            }
            Opcode::Invariant(invariant) => self.fast.value(*invariant),
            Opcode::Index(index) => {
                let index = self.emit_integer(&index.to_expr())?;
                self.builder().build_int_cast_sign_flag(index, ty.into_int_type(), true, "")?.into()
            }
            Opcode::ReadRegister(register) => {
                let slot = self.slot(Slot::Register(*register), ty)?;
                self.builder().build_load(ty, slot, "")?
            }
            Opcode::WriteRegister(register) => {
                let slot = self.slot(Slot::Register(*register), ty)?;
                self.builder().build_store(slot, operands[0])?;
                operands[0]
            }
            Opcode::Require => {
                self.fast.emit_guard(
                    operands[0].into_int_value(),
                    "dense operands, for which no inner loop is skipped",
                )?;
                operands[0]
            }
            Opcode::BuildVector => self.emit_vector(operands, instruction.ty, instruction.width)?,
            Opcode::ExtractLane(lane) => self.builder().build_extract_element(
                operands[0].into_vector_value(),
                self.lane(*lane),
                "",
            )?,
            Opcode::Shuffle(lanes) => self.shuffle(operands[0], operands[1], lanes)?,
            Opcode::Load(_) | Opcode::Store(_) | Opcode::Prefetch(_) | Opcode::Compute(..) => {
                unreachable!("these have emitters of their own")
            }
        })
    }

    fn shuffle(
        &self,
        a: BasicValueEnum<'ir>,
        b: BasicValueEnum<'ir>,
        lanes: &[u32],
    ) -> Result<BasicValueEnum<'ir>> {
        let mask = VectorType::const_vector(
            &lanes.iter().map(|lane| self.lane(*lane)).collect::<Vec<_>>(),
        );
        Ok(self
            .builder()
            .build_shuffle_vector(a.into_vector_value(), b.into_vector_value(), mask, "")?
            .into())
    }

    pub(super) fn lane(&self, lane: u32) -> IntValue<'ir> {
        self.context.i32_type().const_int(lane.into(), false)
    }

    pub(super) fn llvm_type(&self, ty: Type, width: u32) -> BasicTypeEnum<'ir> {
        match self.fast.llvm_type(ty) {
            BasicTypeEnum::IntType(ty) if width > 1 => ty.vec_type(width).as_basic_type_enum(),
            BasicTypeEnum::FloatType(ty) if width > 1 => ty.vec_type(width).as_basic_type_enum(),
            scalar => scalar,
        }
    }

    /// What `emit` gives where the scalar `predicate` holds, and zero elsewhere.
    pub(super) fn emit_guarded(
        &mut self,
        predicate: BasicValueEnum<'ir>,
        ty: BasicTypeEnum<'ir>,
        emit: impl FnOnce(&mut Self) -> Result<BasicValueEnum<'ir>>,
    ) -> Result<BasicValueEnum<'ir>> {
        let [(value, from), (zero, other)] =
            self.emit_if(predicate.into_int_value(), emit, |_| Ok(ty.const_zero()))?;
        let phi = self.builder().build_phi(ty, "")?;
        phi.add_incoming(&[(&value, from), (&zero, other)]);
        Ok(phi.as_basic_value())
    }
}

/// Whether `id` is a product, perhaps negated, that the back end may contract but that the original
/// code rounds. Clang's `-ffp-contract=fast` fuses even operations that lack the flag.
fn is_unfused_product(body: &Body, id: InstructionId) -> bool {
    let instruction = &body.instructions[id];
    match instruction.opcode {
        Opcode::Compute(Operation::FNeg, _) => is_unfused_product(body, instruction.operands[0]),
        Opcode::Compute(Operation::Binary(BinaryOp::FMul), flags) => {
            flags.allow_contraction() && !flags.allow_reassociation()
        }
        _ => false,
    }
}
