//! A statement whose instructions are still being added.

use std::collections::{BTreeMap, HashMap};

use isl_sys::PwAff;

use crate::frontend::arrays::Placement;
use crate::frontend::arrays::references::AccessSite;
use crate::frontend::domains::DomainId;
use crate::ir::{
    Affine, ArrayRef, BinaryOp, Body, Instruction, InstructionId, Opcode, Operation, Type,
};
use crate::llvm::{BlockId, Value};

/// The alignment that `malloc` guarantees on every target, and so holds wherever an access may be
/// moved.
const MAX_ALIGNMENT: u32 = 8;

/// Only an element's own alignment holds for every element that an access may move to.
pub fn limit_alignment(align: u32, ty: Type) -> u32 {
    align.min(1 << ty.bytes().max(1).trailing_zeros()).min(MAX_ALIGNMENT)
}

pub struct StatementBuilder<'ir> {
    pub name: String,
    /// The first block of its unit, or the region's exit for a statement outside all blocks.
    pub block: BlockId,
    pub domain: DomainId,
    /// The loops of its block, and those of a block transfer.
    pub depth: usize,
    /// Its subscripts and indices are filled in for each part of the domain, from the next two
    /// fields.
    pub body: Body,
    pub accesses: BTreeMap<InstructionId, Vec<Placement>>,
    pub indices: BTreeMap<InstructionId, PwAff>,
    /// Where the accesses to memory come from.
    pub sites: BTreeMap<InstructionId, AccessSite<'ir>>,
    pub values: HashMap<Value<'ir>, InstructionId>,
    pub predicates: BTreeMap<BlockId, InstructionId>,
    /// The `freeze` of each branch condition.
    pub frozen: BTreeMap<InstructionId, InstructionId>,
}

impl StatementBuilder<'_> {
    pub fn new(name: String, block: BlockId, domain: DomainId, depth: usize) -> Self {
        let (body, accesses, indices, sites, values, predicates, frozen) = Default::default();
        Self {
            name,
            block,
            domain,
            depth,
            body,
            accesses,
            indices,
            sites,
            values,
            predicates,
            frozen,
        }
    }

    pub fn push(
        &mut self,
        opcode: Opcode,
        operands: Vec<InstructionId>,
        ty: Type,
    ) -> InstructionId {
        self.body.push(Instruction::new(opcode, operands, ty))
    }

    pub fn index(&mut self, function: PwAff, ty: Type) -> InstructionId {
        let id = self.push(Opcode::Index(Affine::default()), Vec::new(), ty);
        self.indices.insert(id, function);
        id
    }

    pub fn compute(
        &mut self,
        operation: Operation,
        operands: Vec<InstructionId>,
        ty: Type,
    ) -> InstructionId {
        self.body.push(Instruction::compute(operation, operands, ty))
    }

    /// Combines the instructions from left to right.
    pub fn reduce(
        &mut self,
        op: BinaryOp,
        operands: Vec<InstructionId>,
        ty: Type,
    ) -> Option<InstructionId> {
        operands.into_iter().reduce(|a, b| self.compute(Operation::Binary(op), vec![a, b], ty))
    }

    pub fn constant(&mut self, value: i128, ty: Type) -> InstructionId {
        let bits = if let Type::Int { bits } = ty { bits } else { 8 * ty.bytes() };
        self.push(
            Opcode::Constant(value.cast_unsigned() & (u128::MAX >> (128 - bits))),
            Vec::new(),
            ty,
        )
    }

    /// A store if there is a value, and else a load.
    pub fn access(
        &mut self,
        placements: Vec<Placement>,
        stored: Option<InstructionId>,
        ty: Type,
        align: u32,
        predicate: Option<InstructionId>,
    ) -> InstructionId {
        let align = limit_alignment(align, ty);
        let access = Instruction::access(ArrayRef::scalar(placements[0].1.array), stored, ty);
        let id = self.body.push(Instruction { predicate, align, ..access });
        self.accesses.insert(id, placements);
        id
    }
}
