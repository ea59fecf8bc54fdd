//! Builds straight-line code in which nothing is computed, loaded or stored twice.

use std::collections::{HashMap, HashSet};

pub use super::vector_refs::{VectorRef, VectorRefMap};
use crate::ir::{BinaryOp, Body, Instruction, InstructionId, Opcode, Operation, Type};

#[derive(Default)]
pub struct LocalValueNumbering {
    body: Body,
    computed: HashMap<Instruction, InstructionId>,
    /// The latest call that may set `errno`, as a key of `computed`.
    last_errno_call: Option<Instruction>,
    /// The values that memory is known to hold.
    contents: VectorRefMap<InstructionId>,
    /// The last store to each reference, while no load may have read it.
    unread_stores: VectorRefMap<InstructionId>,
    dead_stores: HashSet<InstructionId>,
}

impl LocalValueNumbering {
    pub fn instruction(&self, id: InstructionId) -> &Instruction {
        &self.body.instructions[id]
    }

    /// Adds an instruction that accesses no memory, or returns an equal earlier one.
    pub fn compute(&mut self, instruction: Instruction) -> InstructionId {
        let key = Instruction { source: None, ..instruction.clone() };
        // A call that is repeated after another one must set `errno` again.
        if matches!(key.opcode, Opcode::Compute(Operation::CallWithErrno(_), _))
            && let Some(previous) = self.last_errno_call.replace(key.clone())
            && previous != key
        {
            self.computed.remove(&previous);
        }
        *self.computed.entry(key).or_insert_with(|| self.body.instructions.push(instruction))
    }

    /// Adds an instruction without numbering it.
    pub fn push(&mut self, instruction: Instruction) -> InstructionId {
        self.body.instructions.push(instruction)
    }

    pub fn lookup(&self, elements: &VectorRef, ty: Type) -> Option<InstructionId> {
        self.contents.get(elements).copied().filter(|id| self.instruction(*id).ty == ty)
    }

    pub fn insert(&mut self, elements: VectorRef, id: InstructionId) {
        self.contents.insert(elements, id);
    }

    pub fn invalidate(&mut self, elements: &VectorRef) {
        self.contents.remove_overlapping(elements);
    }

    pub fn load(&mut self, elements: VectorRef, load: Instruction) -> InstructionId {
        if let Some(known) = self.lookup(&elements, load.ty) {
            return known;
        }
        self.unread_stores.remove_overlapping(&elements);
        let is_predicated = load.predicate.is_some();
        let id = self.push(load);
        if !is_predicated {
            self.insert(elements, id);
        }
        id
    }

    pub fn store(&mut self, elements: VectorRef, mut store: Instruction) -> InstructionId {
        self.invalidate(&elements);
        if store.predicate.is_none() {
            if let Some(&earlier) = self.unread_stores.get(&elements) {
                self.absorb_store(earlier, &mut store);
            }
            self.insert(elements.clone(), store.operands[0]);
        }
        let id = self.push(store);
        self.unread_stores.insert(elements, id);
        id
    }

    /// Removes the store `earlier`, which `store` overwrites. An if-converted `store` must then also
    /// write wherever `earlier` did.
    fn absorb_store(&mut self, earlier: InstructionId, store: &mut Instruction) {
        let Instruction { predicate, ty, .. } = *self.instruction(earlier);
        if ty.bytes() > store.ty.bytes() {
            return;
        }
        self.dead_stores.insert(earlier);
        let Some(mask) = store.store_mask() else { return };
        store.operands.pop();
        if let Some(earlier_mask) = predicate.or(self.instruction(earlier).store_mask()) {
            let operands = vec![earlier_mask, mask];
            let union = Instruction::compute(Operation::Binary(BinaryOp::Or), operands, Type::BOOL);
            store.operands.push(self.compute(union.with_width(store.width)));
        }
    }

    /// Adds a statement's body as scalar code.
    pub fn append(&mut self, body: &Body) {
        let mut renamed: Vec<InstructionId> = Vec::new();
        for instruction in &body.instructions {
            let instruction = instruction.with_inputs(|input| renamed[input.index()]);
            renamed.push(match &instruction.opcode {
                Opcode::Load(element) => self.load(VectorRef::single(element), instruction),
                Opcode::Store(element) => self.store(VectorRef::single(element), instruction),
                _ => self.compute(instruction),
            });
        }
    }

    pub fn finish(self) -> Body {
        self.body
            .slice(|id, instruction| instruction.has_effect() && !self.dead_stores.contains(&id))
    }
}
