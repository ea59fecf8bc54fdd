//! Writes the code that selects the descriptor of a style's `Indirection`.

use super::{Parameter, Writer};
use crate::fuzz::nest::{Expr, Stmt};
use crate::fuzz::program::driver::Argument;
use crate::fuzz::program::style::Selector;

impl Writer<'_> {
    pub fn selector(&self) -> Option<Selector> {
        self.style.indirection.as_ref().map(|indirection| indirection.selector)
    }

    pub fn list_descriptor_parameters(&self) -> Vec<Parameter> {
        let pointer =
            |declaration: &str, value: &str| (declaration.into(), Argument::pointer(value.into()));
        let integer = |c_type, name: &str, value: &str| {
            (format!("{c_type} {name}"), Argument { c_type, value: value.into() })
        };
        let selectors = pointer("int *selectors", "selectors");
        let mut parameters = match self.selector() {
            None => return Vec::new(),
            Some(Selector::Constant) => Vec::new(),
            Some(Selector::Truncated) => vec![integer("u64", "handle", "HANDLE")],
            Some(Selector::WrittenByCall) => vec![selectors],
            Some(Selector::WrittenByLoop) => vec![
                selectors,
                pointer("const int *ranks", "ranks"),
                integer("int", "count", "SELECTOR_COUNT"),
            ],
            Some(Selector::WrittenInNest) => {
                vec![selectors, integer("int", "selected", "VALID_DESCRIPTOR")]
            }
        };
        parameters.push(pointer("Descriptor *descriptors", "run->descriptors"));
        parameters
    }

    pub fn emit_descriptor_prologue(&self) -> Vec<String> {
        let lines: &[&str] = match self.selector() {
            Some(Selector::WrittenByCall) => {
                &["int stale = selectors[0];", "select_descriptor(selectors);"]
            }
            Some(Selector::WrittenByLoop) => &[
                "for (int i = 0; i < count; i++)",
                "  for (int j = 0; j < count; j++)",
                "    selectors[i] = MIN(ranks[j * count + i], selectors[i]);",
            ],
            _ => &[],
        };
        crate::compile::strings(lines)
    }

    pub fn format_descriptor(&self) -> &'static str {
        match self.selector() {
            Some(Selector::Constant) => "descriptors[VALID_DESCRIPTOR]",
            Some(Selector::Truncated) => "descriptors[(u32)handle]",
            _ => "descriptors[selectors[0]]",
        }
    }

    /// Whether the selector must be stored before `stmt`.
    pub fn needs_selector_store(&self, stmt: &Stmt) -> bool {
        if self.selector() != Some(Selector::WrittenInNest) || self.is_selector_stored {
            return false;
        }
        let is_indirect = |part: &Expr| matches!(part, Expr::Variable(name) | Expr::Element(name, _) if self.style.is_indirect(*name));
        // The body of an innermost loop may be rewritten to run partly before the loop.
        let mut statements = match stmt {
            Stmt::Loop(for_loop) if for_loop.has_affine_body() => for_loop.body.clone(),
            Stmt::SetSize(..) => return true,
            _ => Vec::new(),
        };
        statements.push(stmt.clone());
        statements.iter_mut().flat_map(Stmt::expressions).any(|operand| operand.any(&is_indirect))
    }
}
