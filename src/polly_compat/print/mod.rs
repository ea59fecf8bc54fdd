//! Text forms of the model: Polly's layouts, and a listing as pseudo-code.

mod dependences;
mod passes;
mod scop;

pub use dependences::dependences;
pub use passes::{delicm, detection, optree, simplify};
pub use scop::model;

use crate::ir::{Scop, Symbol, ValueId};

/// What the printers need to know about the IR behind a model.
pub trait IrNames {
    fn function(&self) -> String;

    /// The names of the nest's entry block and exit block, without `%`.
    fn region(&self) -> (String, String);

    /// An instruction as LLVM prints it.
    fn instruction(&self, value: ValueId) -> String;

    /// The type of a value as LLVM prints it.
    fn type_of(&self, value: ValueId) -> String;

    /// What a parameter stands for, such as `%n`.
    fn parameter(&self, name: Symbol) -> String;

    /// The loads that are done once, before the nest.
    fn hoisted_loads(&self) -> Vec<ValueId>;
}

/// A model, with the names of what it stands for.
#[derive(Clone, Copy)]
pub struct NamedScop<'a> {
    pub scop: &'a Scop,
    pub names: &'a dyn IrNames,
}

/// Lines of output.
#[derive(Default)]
struct TextBuffer(String);

impl TextBuffer {
    fn line(&mut self, indent: usize, text: impl std::fmt::Display) {
        self.0 += &format!("{:indent$}{text}\n", "");
    }
}
