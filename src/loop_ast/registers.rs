//! The registers that live across blocks, and the accesses to promoted references.
//!
//! A reference with if-converted stores has a second register, from which the mask of its final
//! store follows. See [`MaskTracking`].

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use super::promotion::{PromotedRefs, Promotion};
use super::widening::{Position, Widener};
use crate::ir::{ArrayRef, Body, Instruction, InstructionId, Opcode, Type};
use crate::transforms::if_conversion::MaskTracking;
use crate::transforms::value_numbering::VectorRef;

/// Numbers the registers of one program.
#[derive(Default)]
pub struct Registers {
    count: Cell<usize>,
    promoted: RefCell<HashMap<(VectorRef, Type, RegisterRole), usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum RegisterRole {
    Value,
    MaskState,
}

impl Registers {
    pub fn allocate(&self) -> usize {
        self.count.replace(self.count.get() + 1)
    }
}

impl Widener<'_> {
    /// The block that precedes a loop in which `promoted` are in registers.
    pub fn load_promoted(mut self, promoted: &PromotedRefs) -> Body {
        for (array_ref, promotion, position) in self.list_promoted(promoted) {
            let load = self.create_access(promotion, Opcode::Load(array_ref.clone()), Vec::new());
            let value = self.load(load, &position);
            self.write_register((array_ref, &position), RegisterRole::Value, value);
            if let Some(tracking) = promotion.mask_tracking {
                let state = tracking.build_initial_state(&mut self.numbering, value);
                self.write_register((array_ref, &position), RegisterRole::MaskState, state);
            }
        }
        self.finish()
    }

    /// The block that follows that loop.
    pub fn store_promoted(mut self, promoted: &PromotedRefs) -> Body {
        for (array_ref, promotion, position) in self.list_promoted(promoted) {
            if !promotion.is_written {
                continue;
            }
            let (element, ty) = ((array_ref, &position), promotion.template.ty);
            let mut operands = vec![self.read_register(element, RegisterRole::Value, ty)];
            if let Some(tracking) = promotion.mask_tracking {
                let state = self.read_register(element, RegisterRole::MaskState, ty.as_integer());
                operands.push(tracking.build_mask(&mut self.numbering, state, operands[0]));
            }
            let store = self.create_access(promotion, Opcode::Store(array_ref.clone()), operands);
            self.store(store, &position);
        }
        self.finish()
    }

    /// Performs `access`, whose reference is promoted, on its registers.
    pub(super) fn access_promoted(
        &mut self,
        access: &Instruction,
        position: &Position,
    ) -> InstructionId {
        let array_ref = access.array_ref().expect("an access has a reference");
        let element = (array_ref, position);
        if !access.is_store() {
            return self.read_register(element, RegisterRole::Value, access.ty);
        }
        if self.promoted[array_ref].mask_tracking == Some(MaskTracking::Accumulated) {
            let state =
                self.read_register(element, RegisterRole::MaskState, access.ty.as_integer());
            let state =
                MaskTracking::build_accumulation(&mut self.numbering, state, access.store_mask());
            self.write_register(element, RegisterRole::MaskState, state);
        }
        self.write_register(element, RegisterRole::Value, access.operands[0])
    }

    fn list_promoted<'p>(
        &self,
        promoted: &'p PromotedRefs,
    ) -> Vec<(&'p ArrayRef, &'p Promotion, Position)> {
        let jammed = self.list_jammed_positions();
        let positions: Vec<_> =
            jammed.iter().flat_map(|jammed| self.list_vector_positions(jammed)).collect();
        let mut found = Vec::new();
        for (array_ref, promotion) in promoted {
            found.extend(positions.iter().map(|position| (array_ref, promotion, position.clone())));
        }
        found
    }

    fn create_access(
        &self,
        promotion: &Promotion,
        opcode: Opcode,
        operands: Vec<InstructionId>,
    ) -> Instruction {
        let access = Instruction { opcode, operands, ..promotion.template.clone() };
        let width = self.compute_width(access.array_ref().expect("an access has a reference"));
        access.with_width(width)
    }

    fn find_register(
        &self,
        (array_ref, position): (&ArrayRef, &Position),
        role: RegisterRole,
        ty: Type,
    ) -> usize {
        let elements = self.locate(array_ref, self.compute_width(array_ref), position);
        let key = (elements.expect("a promoted reference has constant steps"), ty, role);
        *self
            .registers
            .promoted
            .borrow_mut()
            .entry(key)
            .or_insert_with(|| self.registers.allocate())
    }

    fn read_register(
        &mut self,
        element: (&ArrayRef, &Position),
        role: RegisterRole,
        ty: Type,
    ) -> InstructionId {
        let register = self.find_register(element, role, ty);
        let read = Instruction::new(Opcode::ReadRegister(register), Vec::new(), ty);
        let read = read.with_width(self.compute_width(element.0));
        *self.register_values.entry(register).or_insert_with(|| self.numbering.push(read))
    }

    fn write_register(
        &mut self,
        element: (&ArrayRef, &Position),
        role: RegisterRole,
        value: InstructionId,
    ) -> InstructionId {
        let Instruction { ty, width, .. } = *self.numbering.instruction(value);
        let register = self.find_register(element, role, ty);
        self.register_values.insert(register, value);
        self.numbering.push(
            Instruction::new(Opcode::WriteRegister(register), vec![value], ty).with_width(width),
        )
    }
}
