//! What the printers call the parts of the IR.

use inkwell::values::AnyValue;

use super::detection::DetectedScop;
use super::print::IrNames;
use crate::ir::{Symbol, ValueId};
use crate::llvm::block_name;

impl IrNames for DetectedScop<'_> {
    fn function(&self) -> String {
        self.source.function.name()
    }

    fn region(&self) -> (String, String) {
        let name = |block| block_name(block).trim_start_matches('%').to_owned();
        (name(self.source.entry), name(self.source.exit))
    }

    fn instruction(&self, value: ValueId) -> String {
        let instruction = self.source.instruction(value);
        instruction.map(|value| value.print_to_string().to_string()).unwrap_or_default()
    }

    fn type_of(&self, value: ValueId) -> String {
        let example = self.source.values.representative(value);
        example.map(|value| value.ty().print_to_string().to_string()).unwrap_or_default()
    }

    fn parameter(&self, name: Symbol) -> String {
        let values = &self.source.values;
        let example = values.params.get(&name).and_then(|id| values.representative(*id));
        let known = example.map(|value| value.name()).filter(|name| !name.is_empty());
        format!("%{}", known.as_deref().unwrap_or(name.name()))
    }

    fn hoisted_loads(&self) -> Vec<ValueId> {
        self.source.hoisted.iter().map(|load| load.value).collect()
    }
}
