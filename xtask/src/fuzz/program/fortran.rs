//! Writes a case as a Fortran subroutine. Arrays start at 1, and their dimensions are reversed.
//!
//! A kernel with assumed-shape arrays is called by a wrapper with explicit-shape ones, so that the
//! driver needs no array descriptors.

use super::driver::Argument;
use super::layout::{Array, Layout};
use super::style::{Access, Bounds, Index, Type};
use super::{Case, Kernel, indent};
use crate::fuzz::nest::{Block, COUNTERS, Exit, Expr, Loop, Op, SIZES, Stmt};

const RUNTIME_INTERFACE: [&str; 6] = [
    "interface",
    "  subroutine fail() bind(c)",
    "  end subroutine",
    "  subroutine count_call() bind(c)",
    "  end subroutine",
    "end interface",
];

pub fn emit_kernel(case: &Case, layout: &Layout) -> Kernel {
    let writer = Writer { case, layout };
    let mut arguments: Vec<_> =
        (0..SIZES.len()).map(|index| format!("&run->size[{index}]")).collect();
    let mut extents = Vec::new();
    for (index, array) in layout.arrays.iter().enumerate() {
        for dimension in
            (0..array.extents.len()).filter(|&dimension| array.extents[dimension].is_none())
        {
            extents.push(writer.format_extent(array, dimension));
            arguments.push(format!("&run->array[{index}].extent[{dimension}]"));
        }
    }
    arguments.extend((0..=layout.arrays.len()).map(|index| format!("run->array[{index}].data")));

    let number = case.number;
    let sizes = SIZES.map(String::from);
    let integers = [&sizes[..], &extents].concat();
    let array_names: Vec<_> = layout.arrays.iter().map(format_array_name).collect();
    let join_arguments = |integers: &[String], arrays: &[String]| {
        [integers, arrays, &["scalars".into()]].concat().join(", ")
    };
    // With `bind(c)`, flang would not mark the dummy arguments `noalias`.
    let mut entry =
        vec![format!("subroutine nest{number}({})", join_arguments(&integers, &array_names))];
    let mut lines = vec![String::new(), format!("! {}", case.family)];
    if case.style.access == Access::Shaped {
        entry.extend(writer.emit_declarations(&integers, Writer::format_explicit_shape));
        entry.extend(writer.emit_body());
    } else {
        lines.extend([format!("module module{number}"), "contains".into()]);
        lines.push(format!("subroutine kernel({})", join_arguments(&sizes, &array_names)));
        lines.extend(
            writer.emit_declarations(&sizes, |_, array| vec![":"; array.extents.len()].join(", ")),
        );
        lines.extend(writer.emit_body());
        lines.extend(["end subroutine".into(), "end module".into()]);

        let sections: Vec<_> = layout.arrays.iter().map(format_strided_section).collect();
        entry.push(format!("  use module{number}"));
        entry.extend(writer.emit_declarations(&integers, Writer::format_explicit_shape));
        entry.push("  !dir$ noinline".into());
        entry.push(format!("  call kernel({})", join_arguments(&sizes, &sections)));
    }
    lines.extend(entry);
    lines.push("end subroutine".into());
    Kernel {
        symbol: format!("nest{number}_"),
        lines,
        arguments: arguments.into_iter().map(Argument::pointer).collect(),
    }
}

struct Writer<'a> {
    case: &'a Case,
    layout: &'a Layout,
}

impl Writer<'_> {
    fn emit_declarations(
        &self,
        integers: &[String],
        format_shape: impl Fn(&Self, &Array) -> String,
    ) -> Vec<String> {
        let mut lines =
            vec!["implicit none".into(), format!("integer(4) :: {}", integers.join(", "))];
        for array in &self.layout.arrays {
            let (element, name) = (format_type(array.element), format_array_name(array));
            lines.push(format!("{element} :: {name}({})", format_shape(self, array)));
        }
        lines.push(format!("{} :: scalars(*)", format_type(self.case.style.arithmetic)));
        indent(lines)
    }

    fn emit_body(&self) -> Vec<String> {
        let (style, scalars) = (&self.case.style, &self.layout.symbols.scalars);
        let counter_kind = if style.index == Index::Long { 8 } else { 4 };
        let mut lines = crate::compile::strings(&RUNTIME_INTERFACE);
        lines.push(format!("integer({counter_kind}) :: {}", COUNTERS.map(String::from).join(", ")));
        lines.extend(
            scalars.iter().map(|name| format!("{} :: {name}", format_type(style.arithmetic))),
        );
        for (index, &name) in (1..).zip(scalars) {
            let constant = style.initial_value(name).map(|value| self.format_value(&value));
            lines.push(format!("{name} = {}", constant.unwrap_or(format!("scalars({index})"))));
        }
        lines = [indent(lines), self.emit_block(&self.case.nest)].concat();
        let live_out = (1..).zip(scalars).filter(|(_, name)| style.live_out.contains(name));
        lines.extend(live_out.map(|(index, name)| format!("  scalars({index}) = {name}")));
        lines
    }

    fn emit_block(&self, block: &Block) -> Vec<String> {
        indent(block.iter().flat_map(|stmt| self.emit_statement(stmt)).collect())
    }

    fn emit_statement(&self, stmt: &Stmt) -> Vec<String> {
        let line = match stmt {
            Stmt::Loop(for_loop) => {
                return self
                    .emit_array_assignment(for_loop)
                    .unwrap_or_else(|| self.emit_loop(for_loop));
            }
            Stmt::If(condition, then, otherwise) => {
                let mut lines = vec![format!("if ({}) then", self.format_condition(condition))];
                lines.extend(self.emit_block(then));
                lines.extend((!otherwise.is_empty()).then(|| "else".into()));
                lines.extend(self.emit_block(otherwise));
                lines.push("end if".into());
                return lines;
            }
            Stmt::Assign(target @ Expr::Element(..), value) => {
                format!("{} = {}", self.format_element(target, None), self.format_value(value))
            }
            Stmt::Assign(target, value) => {
                format!("{} = {}", self.format_value(target), self.format_value(value))
            }
            Stmt::SetSize(name, value) => format!("{name} = {}", self.format_index(value)),
            Stmt::Swap => unreachable!("no Fortran style supports a swap"),
            Stmt::Observe => "call count_call()".into(),
            Stmt::Exit(Exit::Fail) => "call fail()".into(),
            Stmt::Exit(Exit::Return) => "return".into(),
            Stmt::Exit(Exit::Break) => "exit".into(),
        };
        vec![line]
    }

    fn emit_loop(&self, for_loop: &Loop) -> Vec<String> {
        let (first, last) =
            (self.format_index(&for_loop.from), self.format_index(&for_loop.to.clone().plus(-1)));
        let control = match (for_loop.downward, for_loop.step) {
            (true, _) => format!("{last}, {first}, -1"),
            (false, step) => format!("{first}, {last}, {step}"),
        };
        let header = format!("do {} = {control}", for_loop.counter);
        [vec![header], self.emit_block(&for_loop.body), vec!["end do".into()]].concat()
    }

    /// An assignment to the section that `for_loop` clears or copies.
    fn emit_array_assignment(&self, for_loop: &Loop) -> Option<Vec<String>> {
        let [Stmt::Assign(target, source)] = &for_loop.body[..] else { return None };
        if !self.case.style.block_transfers || !for_loop.has_unit_step() {
            return None;
        }
        let format_section = |element: &Expr| {
            element
                .is_consecutive(for_loop.counter)
                .then(|| self.format_element(element, Some(for_loop)))
        };
        let value = if *source == Expr::Int(0) { "0".into() } else { format_section(source)? };
        Some(vec![format!("{} = {value}", format_section(target)?)])
    }

    fn format_extent(&self, array: &Array, dimension: usize) -> String {
        match &array.extents[dimension] {
            Some(extent) => self.format_index(extent),
            None => format!("{}_{dimension}", array.name),
        }
    }

    fn format_explicit_shape(&self, array: &Array) -> String {
        let mut extents: Vec<_> = (0..array.extents.len())
            .rev()
            .map(|dimension| self.format_extent(array, dimension))
            .collect();
        if array.stride > 1 {
            extents[0] = format!("{} * {}", array.stride, extents[0]);
        }
        extents.join(", ")
    }

    /// With `section`, the first subscript is the range that it has in that loop.
    fn format_element(&self, element: &Expr, section: Option<&Loop>) -> String {
        let Expr::Element(name, subscripts) = element else { unreachable!("not an element") };
        let array = self.layout.array(*name);
        let format_subscript = |dimension: usize| {
            let subscript = subscripts[dimension].clone().plus(array.shifts[dimension] + 1);
            match section {
                Some(Loop { counter, from, to, .. }) if dimension == subscripts.len() - 1 => {
                    let first = subscript.substituted(*counter, from);
                    let last = subscript.substituted(*counter, &to.clone().plus(-1));
                    format!("{}:{}", self.format_index(&first), self.format_index(&last))
                }
                _ => self.format_index(&subscript),
            }
        };
        let subscripts: Vec<_> = (0..subscripts.len()).rev().map(format_subscript).collect();
        format!("{}({})", format_array_name(array), subscripts.join(", "))
    }

    fn format_index(&self, index: &Expr) -> String {
        match (index, index.operands()) {
            (Expr::Int(value @ ..0), _) => format!("({value})"),
            (Expr::Int(value), _) => value.to_string(),
            (Expr::Variable(name), _) => {
                let is_constant = self.case.style.bounds == Bounds::Constant
                    && !self.layout.symbols.written_sizes.contains(name);
                match SIZES.iter().position(|size| size == name) {
                    Some(index) if is_constant => self.case.runs[0].sizes[index].to_string(),
                    _ => name.to_string(),
                }
            }
            (Expr::Apply(Op::Truncate, _), [operand]) => {
                format!("modulo({}, 256)", self.format_index(operand))
            }
            (Expr::Apply(op, _), _) if is_logical(*op) => {
                format!("merge(1, 0, {})", self.format_condition(index))
            }
            (Expr::Apply(op, _), [left, right]) => {
                format_binary(*op, &self.format_index(left), &self.format_index(right))
            }
            _ => unreachable!("{index:?} is not an index"),
        }
    }

    fn format_condition(&self, condition: &Expr) -> String {
        let format_operand =
            if condition.is_index() { Self::format_index } else { Self::format_value };
        match (condition, condition.operands()) {
            (Expr::Apply(op @ (Op::And | Op::Or), _), [left, right]) => {
                format_binary(*op, &self.format_condition(left), &self.format_condition(right))
            }
            (Expr::Apply(op, _), [left, right]) if is_logical(*op) => {
                format_binary(*op, &format_operand(self, left), &format_operand(self, right))
            }
            _ => format_binary(Op::NotEqual, &format_operand(self, condition), "0"),
        }
    }

    /// An expression of the style's arithmetic type.
    fn format_value(&self, value: &Expr) -> String {
        let arithmetic = self.case.style.arithmetic;
        let convert = |text: String| format!("real({text}, {})", arithmetic.bytes());
        let format_operand = |index: usize| self.format_value(&value.operands()[index]);
        match value {
            _ if value.is_index() => convert(self.format_index(value)),
            Expr::Real(real) => format!("{real:?}_{}", arithmetic.bytes()),
            Expr::Scalar(name) => name.to_string(),
            Expr::Element(name, _) if self.layout.array(*name).element == arithmetic => {
                self.format_element(value, None)
            }
            Expr::Element(..) => convert(self.format_element(value, None)),
            Expr::Apply(op, _) if is_logical(*op) => {
                convert(format!("merge(1, 0, {})", self.format_condition(value)))
            }
            Expr::Apply(Op::Select, operands) => {
                let condition = self.format_condition(&operands[0]);
                format!("merge({}, {}, {condition})", format_operand(1), format_operand(2))
            }
            Expr::Apply(Op::Sqrt, _) => format!("sqrt({})", format_operand(0)),
            Expr::Apply(Op::Log, _) => format!("log({})", format_operand(0)),
            Expr::Apply(Op::Abs, _) => format!("abs({})", format_operand(0)),
            Expr::Apply(op, _) => format_binary(*op, &format_operand(0), &format_operand(1)),
            Expr::Int(_) | Expr::Variable(_) => unreachable!("these are indices"),
        }
    }
}

/// Names are case-insensitive, so an array needs more than its capital letter.
fn format_array_name(array: &Array) -> String {
    format!("{}_data", array.name)
}

fn format_strided_section(array: &Array) -> String {
    let outer_dimensions = ", :".repeat(array.extents.len() - 1);
    format!("{}(::{}{outer_dimensions})", format_array_name(array), array.stride)
}

fn format_type(scalar: Type) -> String {
    format!("{}({})", if scalar.is_float() { "real" } else { "integer" }, scalar.bytes())
}

fn is_logical(op: Op) -> bool {
    matches!(op, Op::Less | Op::LessEqual | Op::Equal | Op::NotEqual | Op::And | Op::Or)
}

fn format_binary(op: Op, left: &str, right: &str) -> String {
    let symbol = match op {
        Op::Min => return format!("min({left}, {right})"),
        Op::Max => return format!("max({left}, {right})"),
        Op::Rem => return format!("mod({left}, {right})"),
        Op::Add => "+",
        Op::Sub => "-",
        Op::Mul => "*",
        Op::Div => "/",
        Op::Less => "<",
        Op::LessEqual => "<=",
        Op::Equal => "==",
        Op::NotEqual => "/=",
        Op::And => ".and.",
        Op::Or => ".or.",
        Op::Select | Op::Sqrt | Op::Log | Op::Abs | Op::Truncate => {
            unreachable!("{op:?} is not binary")
        }
    };
    format!("({left} {symbol} {right})")
}
