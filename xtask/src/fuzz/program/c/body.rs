//! Writes the statements of a C kernel.

use super::{Writer, format_type};
use crate::fuzz::nest::{BUFFERS, Block, Exit, Expr, Loop, Op, Stmt, walk_expressions};
use crate::fuzz::program::indent;
use crate::fuzz::program::style::{Access, Selector};

impl Writer<'_> {
    /// The block's lines, indented by one level.
    pub fn emit_block(&mut self, block: &[Stmt]) -> Vec<String> {
        let mut lines = Vec::new();
        for stmt in block {
            let was_selector_stored = self.is_selector_stored;
            if self.needs_selector_store(stmt) {
                lines.push("selectors[0] = selected;".into());
                self.is_selector_stored = true;
            }
            lines.extend(self.emit_statement(stmt));
            self.is_selector_stored = was_selector_stored;
        }
        indent(lines)
    }

    fn emit_statement(&mut self, stmt: &Stmt) -> Vec<String> {
        let line = match stmt {
            Stmt::Loop(for_loop) => {
                return self
                    .emit_block_transfer(for_loop)
                    .unwrap_or_else(|| self.emit_loop(for_loop));
            }
            Stmt::If(condition, then, otherwise) => {
                return self.emit_if(condition, then, otherwise);
            }
            Stmt::Assign(target @ Expr::Element(..), value) => {
                format!("{} = {};", self.format_element(target), self.format_value(value))
            }
            Stmt::Assign(target, value) => {
                format!("{} = {};", self.format_value(target), self.format_value(value))
            }
            Stmt::SetSize(name, value) => {
                format!("{} = {};", self.format_indirect_size(*name), self.format_index(value))
            }
            Stmt::Swap => format!("SWAP({}, {});", BUFFERS[0], BUFFERS[1]),
            // A callee may not read what the nest writes through a restrict pointer.
            Stmt::Observe if self.layout.restrict => "count_call();".into(),
            Stmt::Observe => "observe();".into(),
            Stmt::Exit(Exit::Fail) => "fail();".into(),
            Stmt::Exit(Exit::Return) => "return;".into(),
            Stmt::Exit(Exit::Break) => "break;".into(),
        };
        vec![line]
    }

    fn emit_if(&mut self, condition: &Expr, then: &Block, otherwise: &Block) -> Vec<String> {
        let mut lines = vec![format!("if ({}) {{", self.format_condition(condition))];
        lines.extend(self.emit_block(then));
        if !otherwise.is_empty() {
            lines.push("} else {".into());
            lines.extend(self.emit_block(otherwise));
        }
        lines.push("}".into());
        lines
    }

    fn emit_loop(&mut self, for_loop: &Loop) -> Vec<String> {
        let (i, from, to) =
            (for_loop.counter, self.format_index(&for_loop.from), self.format_index(&for_loop.to));
        let elements = self.find_pointer_elements(for_loop);
        let declare_pointer = |(number, element): (usize, &Expr)| {
            let first = element.substituted(i, &for_loop.from);
            format!("__auto_type p{number} = &{};", self.format_element(&first))
        };
        let pointers: Vec<_> = elements.iter().enumerate().map(declare_pointer).collect();
        let increments: String =
            (0..elements.len()).map(|number| format!(", p{number}++")).collect();

        let index = self.style.index;
        let control = match (for_loop.downward, index.is_unsigned()) {
            (false, _) => format!("{from}; {i} < {to}; {i} += {}{increments}", for_loop.step),
            (true, false) => format!("{to} - 1; {i} >= {from}; {i}--"),
            (true, true) => format!("{to}; {i}-- > {from};"),
        };
        self.pointer_elements = elements;
        let header = format!("for ({} {i} = {control}) {{", index.counter_type());
        let lines = wrap_in_braces(header, self.emit_loop_body(for_loop));
        self.pointer_elements.clear();
        if pointers.is_empty() {
            return lines;
        }
        wrap_in_braces(format!("if ({from} < {to}) {{"), indent([pointers, lines].concat()))
    }

    fn emit_loop_body(&mut self, for_loop: &Loop) -> Vec<String> {
        let is_outermost = self.loop_depth == 0;
        self.loop_depth += 1;
        let lines = match for_loop.body.split_last() {
            // A condition that always holds keeps the selector's earlier value live in the nest.
            Some((last, others))
                if is_outermost && self.selector() == Some(Selector::WrittenByCall) =>
            {
                let condition = format!("if ({} < stale) {{", for_loop.counter);
                let others = self.emit_block(others);
                let last = wrap_in_braces(condition, self.emit_block(std::slice::from_ref(last)));
                [others, indent(last)].concat()
            }
            _ => self.emit_block(&for_loop.body),
        };
        self.loop_depth -= 1;
        lines
    }

    /// The elements that advance by one in every iteration of an innermost loop.
    fn find_pointer_elements(&self, for_loop: &Loop) -> Vec<Expr> {
        let mut elements = Vec::new();
        if self.style.access == Access::PointerIncrement
            && for_loop.has_unit_step()
            && for_loop.has_affine_body()
        {
            walk_expressions(&mut for_loop.body.clone(), &mut |part, _| {
                if part.is_consecutive(for_loop.counter) && !elements.contains(part) {
                    elements.push(part.clone());
                }
            });
        }
        elements
    }

    /// A `memset`, `memcpy` or `memmove` of the elements that `for_loop` clears or copies.
    fn emit_block_transfer(&self, for_loop: &Loop) -> Option<Vec<String>> {
        let [Stmt::Assign(target, source)] = &for_loop.body[..] else { return None };
        if !self.style.block_transfers
            || !for_loop.has_unit_step()
            || self.style.access.is_checked()
        {
            return None;
        }
        let find_range = |element: &Expr| {
            let Expr::Element(name, _) = element else { return None };
            let (array, first) =
                (self.layout.array(*name), element.substituted(for_loop.counter, &for_loop.from));
            let is_contiguous = array.stride == 1 && element.is_consecutive(for_loop.counter);
            is_contiguous.then(|| (array, format!("&{}", self.format_element(&first))))
        };
        let (target_array, target_address) = find_range(target)?;
        let (function, operand) = if *source == Expr::Int(0) {
            ("memset", "0".to_owned())
        } else {
            let (array, address) =
                find_range(source).filter(|range| range.0.element == target_array.element)?;
            let are_disjoint = array.name != target_array.name
                && (self.layout.restrict || self.style.access == Access::Global);
            (if are_disjoint { "memcpy" } else { "memmove" }, address)
        };
        let (from, to) = (self.format_index(&for_loop.from), self.format_index(&for_loop.to));
        let count = self.format_index(&for_loop.to.clone().apply(Op::Sub, for_loop.from.clone()));
        let bytes = format!("{count} * sizeof({})", format_type(self.style, target_array.element));
        Some(vec![
            format!("if ({from} < {to})"),
            format!("  __builtin_{function}({target_address}, {operand}, {bytes});"),
        ])
    }
}

fn wrap_in_braces(header: String, body: Vec<String>) -> Vec<String> {
    [vec![header], body, vec!["}".into()]].concat()
}
