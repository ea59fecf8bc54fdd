//! Value numbers that are comparable across bodies: equal terms are equal computations.

use std::collections::HashMap;

use crate::ir::{ArrayRef, Instruction, InstructionId, Opcode};

/// An index into a [`TermTable`]. It has the type of an operand, so that a term is an instruction
/// whose inputs are terms.
pub type Term = InstructionId;

#[derive(Default)]
pub struct TermTable {
    terms: HashMap<(Instruction, usize), Term>,
    definitions: Vec<Instruction>,
}

impl TermTable {
    /// The term of `instruction`, whose inputs are terms. A load's term omits its predicate, without
    /// which the value is merely more defined, and includes the number of `stores` to its reference.
    pub fn intern(&mut self, instruction: &Instruction, stores: &StoreCounts) -> Term {
        let Instruction { opcode, operands, ty, predicate, .. } = instruction.clone();
        let (predicate, version) = match &opcode {
            Opcode::Load(array_ref) => (None, stores.by_ref.get(array_ref).copied().unwrap_or(0)),
            _ => (predicate, 0),
        };
        let definition = Instruction { predicate, ..Instruction::new(opcode, operands, ty) };
        *self.terms.entry((definition.clone(), version)).or_insert_with(|| {
            self.definitions.push(definition);
            Term::new(self.definitions.len() - 1)
        })
    }

    pub fn definition(&self, term: Term) -> &Instruction {
        &self.definitions[term.index()]
    }
}

/// The stores that precede an instruction in its body.
#[derive(Default)]
pub struct StoreCounts {
    by_ref: HashMap<ArrayRef, usize>,
    pub total: usize,
}

impl StoreCounts {
    pub fn record(&mut self, instruction: &Instruction) {
        if let Opcode::Store(array_ref) = &instruction.opcode {
            *self.by_ref.entry(array_ref.clone()).or_default() += 1;
            self.total += 1;
        }
    }
}
