//! Straight-line code: a statement's body, or a block of vector code.

use std::ops::{Index, IndexMut};

use index_vec::IndexVec;

use super::{Affine, ArrayRef, Expr, Instruction, InstructionId, Opcode, Symbol};

/// Instructions in execution order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Body {
    pub instructions: IndexVec<InstructionId, Instruction>,
}

impl Index<InstructionId> for Body {
    type Output = Instruction;

    fn index(&self, id: InstructionId) -> &Instruction {
        &self.instructions[id]
    }
}

impl IndexMut<InstructionId> for Body {
    fn index_mut(&mut self, id: InstructionId) -> &mut Instruction {
        &mut self.instructions[id]
    }
}

impl Body {
    /// `to = from`, for elements that `template` accesses.
    pub fn copy(from: ArrayRef, to: ArrayRef, template: &Instruction) -> Self {
        let mut body = Self::default();
        let access = |opcode, operands| Instruction {
            align: template.align,
            source: template.source,
            ..Instruction::new(opcode, operands, template.ty)
        };
        let instruction = body.instructions.push(access(Opcode::Load(from), vec![]));
        body.instructions.push(access(Opcode::Store(to), vec![instruction]));
        body
    }

    pub fn push(&mut self, instruction: Instruction) -> InstructionId {
        self.instructions.push(instruction)
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = InstructionId> + use<> {
        (0..self.instructions.len()).map(InstructionId::new)
    }

    /// The loads and stores in execution order, with their elements.
    pub fn indexed_accesses(&self) -> impl DoubleEndedIterator<Item = (InstructionId, &ArrayRef)> {
        self.ids().filter_map(|id| Some((id, self[id].array_ref()?)))
    }

    /// The stores in execution order, with their elements.
    pub fn indexed_stores(&self) -> impl DoubleEndedIterator<Item = (InstructionId, &ArrayRef)> {
        self.indexed_accesses().filter(|(id, _)| self[*id].is_store())
    }

    /// The instructions that must run even if their results are unused.
    pub fn effects(&self) -> impl Iterator<Item = InstructionId> {
        self.ids().filter(|id| self[*id].has_effect())
    }

    /// The loads and stores, with their elements.
    pub fn accesses(&self) -> impl Iterator<Item = (&Instruction, &ArrayRef)> {
        self.instructions
            .iter()
            .filter_map(|instruction| Some((instruction, instruction.array_ref()?)))
    }

    pub fn stores(&self) -> impl Iterator<Item = &ArrayRef> {
        self.accesses()
            .filter(|(instruction, _)| instruction.is_store())
            .map(|(_, element)| element)
    }

    pub fn map(&self, change: impl Fn(&Affine) -> Affine) -> Self {
        Self {
            instructions: self
                .instructions
                .iter()
                .map(|instruction| instruction.map(&change))
                .collect(),
        }
    }

    /// For each instruction, whether it or anything that it is computed from passes `test`.
    pub fn compute_transitive_users(
        &self,
        test: impl Fn(&Instruction) -> bool,
    ) -> IndexVec<InstructionId, bool> {
        let mut is_affected = IndexVec::with_capacity(self.instructions.len());
        for instruction in &self.instructions {
            let inherited = instruction.inputs().any(|input| is_affected[input]);
            is_affected.push(inherited || test(instruction));
        }
        is_affected
    }

    /// For each instruction, those that take it as an input, once for each time that they do.
    pub fn users(&self) -> IndexVec<InstructionId, Vec<InstructionId>> {
        let mut users = IndexVec::from_vec(vec![Vec::new(); self.instructions.len()]);
        for (id, instruction) in self.instructions.iter_enumerated() {
            instruction.inputs().for_each(|input| users[input].push(id));
        }
        users
    }

    /// For each instruction, whether it changes with the symbol.
    pub fn varying(&self, symbol: Symbol) -> IndexVec<InstructionId, bool> {
        self.compute_transitive_users(|instruction| {
            instruction.functions().iter().any(|function| function.has_symbol(symbol))
        })
    }

    /// Whether an indexed load advances by one element with `symbol`.
    pub fn is_contiguous_indexed_load(&self, load: &Instruction, symbol: Symbol) -> bool {
        let varying = self.varying(symbol);
        let [uniform @ .., last] = &load.operands[..] else { return false };
        !uniform.is_empty()
            && uniform.iter().all(|operand| !varying[*operand])
            && matches!(&self[*last].opcode, Opcode::Index(index)
                if self[*last].ty.bits() == 64 && index.coefficient(&Expr::Symbol(symbol)) == Some(1))
    }

    /// Marks `roots` and their transitive inputs.
    pub fn compute_backward_slice(
        &self,
        roots: impl IntoIterator<Item = InstructionId>,
    ) -> IndexVec<InstructionId, bool> {
        let mut is_needed = IndexVec::from_vec(vec![false; self.instructions.len()]);
        roots.into_iter().for_each(|root| is_needed[root] = true);
        for (id, instruction) in self.instructions.iter_enumerated().rev() {
            if is_needed[id] {
                instruction.inputs().for_each(|input| is_needed[input] = true);
            }
        }
        is_needed
    }

    /// Appends the backward slice of `roots` in `from`, and returns the id of each copy.
    pub fn append_slice(
        &mut self,
        from: &Self,
        roots: impl IntoIterator<Item = InstructionId>,
    ) -> IndexVec<InstructionId, Option<InstructionId>> {
        let mut copies: IndexVec<InstructionId, Option<InstructionId>> =
            IndexVec::with_capacity(from.instructions.len());
        for (id, is_needed) in from.compute_backward_slice(roots).into_iter_enumerated() {
            let copy_of = |input: InstructionId| copies[input].expect("inputs precede their users");
            let copy = is_needed.then(|| self.push(from[id].with_inputs(copy_of)));
            copies.push(copy);
        }
        copies
    }

    /// Keeps the instructions that pass `is_root`, and their transitive inputs.
    pub fn slice(&self, is_root: impl Fn(InstructionId, &Instruction) -> bool) -> Self {
        let mut slice = Self::default();
        slice.append_slice(self, self.ids().filter(|&id| is_root(id, &self[id])));
        slice
    }

    pub fn without_dead_code(&self) -> Self {
        self.slice(|_, instruction| instruction.has_effect())
    }
}
