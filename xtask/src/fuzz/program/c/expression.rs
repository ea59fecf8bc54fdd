//! Writes the expressions of a C kernel.

use super::{Writer, format_type};
use crate::fuzz::nest::{Expr, Op, SIZES};
use crate::fuzz::program::layout::Array;
use crate::fuzz::program::style::{Access, Aggregate, Bounds};

impl Writer<'_> {
    pub fn format_index(&self, index: &Expr) -> String {
        format_index_with(index, &|name| {
            if self.style.is_indirect(name) {
                format!("({}){}", self.style.index.size_type(), self.format_indirect_size(name))
            } else {
                self.format_direct_variable(name)
            }
        })
    }

    pub fn format_indirect_size(&self, name: char) -> String {
        let index = SIZES.iter().position(|&size| size == name).expect("the name is a size");
        format!("{}.size[{index}]", self.format_descriptor())
    }

    fn format_direct_variable(&self, name: char) -> String {
        match (SIZES.iter().position(|&size| size == name), self.style.bounds) {
            (Some(index), Bounds::Loaded) => {
                format!("({})size[{index}]", self.style.index.size_type())
            }
            (Some(index), Bounds::Constant) => self.case.runs[0].sizes[index].to_string(),
            _ => name.to_string(),
        }
    }

    pub fn format_condition(&self, condition: &Expr) -> String {
        let lane = if self.style.aggregate.is_some() { ".x" } else { "" };
        let format_scalar = |value| format!("{}{lane}", self.format_value(value));
        match (condition, condition.operands()) {
            _ if condition.is_index() => self.format_index(condition),
            (Expr::Apply(op @ (Op::And | Op::Or), _), [left, right]) => {
                format_binary(*op, &self.format_condition(left), &self.format_condition(right))
            }
            (Expr::Apply(Op::Less, _), [left, right]) => {
                format!("LESS({}, {})", format_scalar(left), format_scalar(right))
            }
            _ => format_scalar(condition),
        }
    }

    /// An expression of the style's arithmetic type, or of its aggregate.
    pub fn format_value(&self, value: &Expr) -> String {
        let arithmetic = self.style.arithmetic;
        let convert = |text: String| match self.style.aggregate {
            Some(_) => format!("splat_{}({text})", format_type(self.style, arithmetic)),
            None => format!("({}){text}", arithmetic.name()),
        };
        match (value, value.operands()) {
            _ if value.is_index() => convert(self.format_index(value)),
            (Expr::Real(real), _) if arithmetic.is_float() => convert(real.to_string()),
            (Expr::Real(real), _) => convert((real * 24.0).to_string()),
            (Expr::Scalar(name), _) => name.to_string(),
            (Expr::Element(name, _), _) if self.layout.array(*name).element == arithmetic => {
                self.format_element(value)
            }
            (Expr::Element(..), _) => convert(self.format_element(value)),
            (Expr::Apply(Op::Less | Op::And | Op::Or, _), _) => {
                convert(self.format_condition(value))
            }
            (Expr::Apply(op, _), operands) => self.format_operation(*op, operands),
            (Expr::Int(_) | Expr::Variable(_), _) => unreachable!("these are indices"),
        }
    }

    fn format_operation(&self, op: Op, operands: &[Expr]) -> String {
        let values: Vec<_> = operands.iter().map(|operand| self.format_value(operand)).collect();
        let has_operators = !matches!(self.style.aggregate, Some(Aggregate::Record(_)));
        match op {
            Op::Select => {
                format!("({} ? {} : {})", self.format_condition(&operands[0]), values[1], values[2])
            }
            Op::Add | Op::Mul | Op::Max
                if self.style.helper_calls && self.style.aggregate.is_none() =>
            {
                let function = format!("call_{op:?}_{}", self.style.arithmetic.name());
                format!("{}({})", function.to_lowercase(), values.join(", "))
            }
            Op::Add | Op::Sub | Op::Mul if has_operators => {
                format_binary(op, &values[0], &values[1])
            }
            _ => {
                let function = format!("{op:?}").to_lowercase();
                let value_type = format_type(self.style, self.style.arithmetic);
                format!("{function}_{value_type}({})", values.join(", "))
            }
        }
    }

    /// Never uses the descriptor, whose sizes the nest may change.
    pub fn format_extent(&self, array: &Array, dimension: usize) -> String {
        match &array.extents[dimension] {
            Some(extent) => format_index_with(extent, &|name| self.format_direct_variable(name)),
            None if self.style.access.is_view() => format!("{}->extent[{dimension}]", array.name),
            None => format!("{}_{dimension}", array.name),
        }
    }

    fn format_base(&self, array: &Array) -> String {
        let (name, element) = (array.name, format_type(self.style, array.element));
        match self.style.access {
            Access::Global => array.global_name(self.case),
            access if access.is_view() => format!("(({element} *){name}->data)"),
            _ if self.style.is_indirect(name) => {
                let index = self.layout.array_index(name);
                format!("(({element} *){}.data[{index}])", self.format_descriptor())
            }
            _ => name.to_string(),
        }
    }

    pub fn format_element(&self, element: &Expr) -> String {
        if let Some(number) = self.pointer_elements.iter().position(|other| other == element) {
            return format!("(*p{number})");
        }
        let Expr::Element(name, subscripts) = element else { unreachable!("not an element") };
        let (array, access) = (self.layout.array(*name), self.style.access);
        let format_subscript = |dimension: usize| {
            let text =
                self.format_index(&subscripts[dimension].clone().plus(array.shifts[dimension]));
            match access {
                Access::CheckedSubscripts => {
                    format!("check_index({text}, {})", self.format_extent(array, dimension))
                }
                _ => text,
            }
        };
        let offset = (1..subscripts.len()).fold(format_subscript(0), |outer, dimension| {
            format!(
                "({outer} * {} + {})",
                self.format_extent(array, dimension),
                format_subscript(dimension)
            )
        });
        let base = self.format_base(array);
        match access {
            Access::Rows if subscripts.len() != 2 => format!("{base}[{offset}]"),
            Access::Shaped | Access::Global | Access::Rows => (0..subscripts.len())
                .fold(base, |text, dimension| format!("{text}[{}]", format_subscript(dimension))),
            Access::CheckedOffset => format!("{base}[check_index({offset}, {name}->length)]"),
            Access::Field => format!("{base}[{offset} * {} + 1]", array.stride),
            Access::PageStride if array.stride > 1 => {
                let element = format_type(self.style, array.element);
                format!("(({element} (*)[{}]){base})[{offset}][0]", array.stride)
            }
            _ => format!("{base}[{offset}]"),
        }
    }
}

fn format_index_with(index: &Expr, format_variable: &impl Fn(char) -> String) -> String {
    let format_operand = |operand| format_index_with(operand, format_variable);
    match (index, index.operands()) {
        (Expr::Int(value), _) => value.to_string(),
        (Expr::Variable(name), _) => format_variable(*name),
        (Expr::Apply(Op::Truncate, _), [operand]) => format!("(u8){}", format_operand(operand)),
        (Expr::Apply(op, _), [left, right]) => {
            format_binary(*op, &format_operand(left), &format_operand(right))
        }
        _ => unreachable!("{index:?} is not an index"),
    }
}

fn format_binary(op: Op, left: &str, right: &str) -> String {
    let symbol = match op {
        Op::Min => return format!("MIN({left}, {right})"),
        Op::Max => return format!("MAX({left}, {right})"),
        Op::Add => "+",
        Op::Sub => "-",
        Op::Mul => "*",
        Op::Div => "/",
        Op::Rem => "%",
        Op::Less => "<",
        Op::LessEqual => "<=",
        Op::Equal => "==",
        Op::NotEqual => "!=",
        Op::And => "&&",
        Op::Or => "||",
        Op::Select | Op::Sqrt | Op::Log | Op::Abs | Op::Truncate => {
            unreachable!("{op:?} is not binary")
        }
    };
    format!("({left} {symbol} {right})")
}
