//! Writes a case as a C function.

mod body;
mod descriptor;
mod expression;

use super::driver::Argument;
use super::layout::{Array, Layout};
use super::style::{Access, Aggregate, Bounds, Style, Type};
use super::{Case, Kernel, indent};
use crate::fuzz::nest::{Expr, SIZES};

struct Writer<'a> {
    case: &'a Case,
    style: &'a Style,
    layout: &'a Layout,
    /// The elements that the current loop accesses through the pointers `p0`, `p1` and so on.
    pointer_elements: Vec<Expr>,
    /// The number of loops around the current statement.
    loop_depth: usize,
    /// Whether an enclosing statement has stored the descriptor's selector.
    is_selector_stored: bool,
}

/// A parameter's declaration, and its argument.
type Parameter = (String, Argument);

/// The lines before the first kernel.
pub fn emit_prelude(cases: &[Case]) -> Vec<String> {
    let mut lines = vec!["#include \"kernel.h\"".to_owned()];
    for Case { style, .. } in cases {
        let kind = match style.aggregate {
            Some(Aggregate::Record(_)) => "RECORD",
            Some(Aggregate::Vector(_)) => "VECTOR",
            None => continue,
        };
        let (name, scalar) = (format_type(style, style.arithmetic), style.arithmetic.name());
        let definition = format!("DEFINE_{kind}({name}, {scalar}, {})", style.lane_count());
        if !lines.contains(&definition) {
            lines.push(definition);
        }
    }
    lines
}

pub fn emit_kernel(case: &Case, layout: &Layout) -> Kernel {
    let style = &case.style;
    let mut writer = Writer {
        case,
        style,
        layout,
        pointer_elements: Vec::new(),
        loop_depth: 0,
        is_selector_stored: false,
    };
    let value_type = format_type(style, style.arithmetic);
    let mut lines = vec![String::new(), format!("// {}", case.family)];
    let mut parameters = list_size_parameters(style);
    parameters.extend(writer.list_descriptor_parameters());
    for (index, array) in layout.arrays.iter().enumerate() {
        if style.access == Access::Global {
            let (element, name) = (format_type(style, array.element), array.global_name(case));
            lines.push(format!("{element} {name}{};", writer.format_extents(array, 0)));
        } else {
            parameters.extend(writer.list_array_parameters(array, &format!("run->array[{index}]")));
        }
    }
    let scalars_argument = Argument::pointer(format!("run->array[{}].data", layout.arrays.len()));
    parameters.push((format!("{value_type} *scalars"), scalars_argument));
    let (declarations, arguments): (Vec<_>, Vec<_>) = parameters.into_iter().unzip();

    let symbol = format!("nest{}", case.number);
    lines.push(format!("KERNEL void {symbol}({}) {{", declarations.join(", ")));
    let scalars = layout.symbols.scalars.iter().enumerate();
    for (index, &name) in scalars.clone() {
        let constant = style.initial_value(name).map(|value| writer.format_value(&value));
        let value = constant.unwrap_or_else(|| format!("scalars[{index}]"));
        lines.push(format!("  {value_type} {name} = {value};"));
    }
    lines.extend(indent(writer.emit_descriptor_prologue()));
    lines.extend(writer.emit_block(&case.nest));
    let live_out = scalars.filter(|(_, name)| style.live_out.contains(name));
    lines.extend(live_out.map(|(index, name)| format!("  scalars[{index}] = {name};")));
    lines.push("}".into());
    Kernel { symbol, lines, arguments }
}

/// The name of the type of an element whose scalars have the type `scalar`.
fn format_type(style: &Style, scalar: Type) -> String {
    match style.aggregate {
        Some(Aggregate::Record(count)) => format!("{}_record{count}", scalar.name()),
        Some(Aggregate::Vector(count)) => format!("{}x{count}", scalar.name()),
        None => scalar.name(),
    }
}

fn create_size_parameter(style: &Style, name: &str, value: String) -> Parameter {
    let c_type = style.index.size_type();
    (format!("{c_type} {name}"), Argument { c_type, value })
}

fn list_size_parameters(style: &Style) -> Vec<Parameter> {
    let create_parameter = |(index, name): (usize, &char)| {
        create_size_parameter(style, &name.to_string(), format!("run->size[{index}]"))
    };
    match style.bounds {
        Bounds::Arguments => SIZES.iter().enumerate().map(create_parameter).collect(),
        Bounds::Loaded => vec![("const int *size".into(), Argument::pointer("run->size".into()))],
        Bounds::Constant => Vec::new(),
    }
}

impl Writer<'_> {
    /// `entry` is the driver's expression for the array's `Array` struct.
    fn list_array_parameters(&self, array: &Array, entry: &str) -> Vec<Parameter> {
        let (name, element) = (array.name, format_type(self.style, array.element));
        if self.style.access.is_view() {
            return vec![(format!("const Array *{name}"), Argument::pointer(format!("&{entry}")))];
        }
        let passed =
            (1..array.extents.len()).filter(|&dimension| array.extents[dimension].is_none());
        let create_extent_parameter = |dimension| {
            let value = format!("{entry}.extent[{dimension}]");
            create_size_parameter(self.style, &self.format_extent(array, dimension), value)
        };
        let restrict = if self.layout.restrict { "restrict " } else { "" };
        let (declaration, field) = match self.style.access {
            Access::Rows if array.extents.len() == 2 => (format!("{element} **{name}"), "rows"),
            Access::Shaped => {
                (format!("{element} (*{restrict}{name}){}", self.format_extents(array, 1)), "data")
            }
            _ => (format!("{element} *{restrict}{name}"), "data"),
        };
        let pointer = (declaration, Argument::pointer(format!("{entry}.{field}")));
        passed.map(create_extent_parameter).chain([pointer]).collect()
    }

    fn format_extents(&self, array: &Array, first_dimension: usize) -> String {
        (first_dimension..array.extents.len())
            .map(|dimension| format!("[{}]", self.format_extent(array, dimension)))
            .collect()
    }
}
