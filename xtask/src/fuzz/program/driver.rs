//! Writes driver.c: for each case, the call of its kernel and the table of its runs.

use super::layout::{Array, Layout, Placement};
use super::style::{Access, Bounds, Extents};
use super::{Case, Kernel};

/// No page fits in a shorter gap between two accessed bytes.
const PAGE_BYTES: usize = 4096;
/// The gaps that vector loads of interleaved or strided elements may span.
const INTERLEAVE_GAP_BYTES: usize = 256;

pub struct Argument {
    pub c_type: &'static str,
    /// An expression in terms of `Run *run`.
    pub value: String,
}

impl Argument {
    pub fn pointer(value: String) -> Self {
        Self { c_type: "void *", value }
    }
}

#[derive(Default)]
pub struct DriverWriter {
    definitions: String,
    case_table: String,
}

impl DriverWriter {
    pub fn add_case(&mut self, case: &Case, layout: &Layout, kernel: &Kernel) {
        let Kernel { symbol, arguments, .. } = kernel;
        let Case { number, style, .. } = case;
        let (types, values): (Vec<_>, Vec<_>) =
            arguments.iter().map(|argument| (argument.c_type, argument.value.as_str())).unzip();
        let (types, values) = (types.join(", "), values.join(", "));
        self.definitions += &format!("\nvoid {symbol}({types});\n");
        self.definitions +=
            &format!("static void call{number}(Run *run) {{ {symbol}({values}); }}\n");
        for array in layout.arrays.iter().filter(|_| style.access == Access::Global) {
            self.definitions += &format!("extern char {}[];\n", array.global_name(case));
        }
        self.definitions += &emit_run_table(case, layout);

        // Only where rows have a constant length can a compiler bound the distance between them.
        let has_constant_rows =
            style.extents == Extents::Constant || style.bounds == Bounds::Constant;
        let max_load_gap = if has_constant_rows { PAGE_BYTES } else { INTERLEAVE_GAP_BYTES };
        let (run_count, traps) = (case.runs.len(), u8::from(style.traps));
        self.case_table += &format!(
            "  {{{number}, call{number}, runs{number}, {run_count}, {traps}, {max_load_gap}}},\n"
        );
    }

    pub fn finish(self) -> String {
        let Self { definitions, case_table } = self;
        format!(
            "#include \"driver.h\"\n{definitions}\nconst Case cases[] = {{\n{case_table}  {{0}}}};\n"
        )
    }
}

/// The last array of each run holds the scalars.
fn emit_run_table(case: &Case, layout: &Layout) -> String {
    let mut text = format!("static Run runs{}[] = {{\n", case.number);
    for (run, run_layout) in case.runs.iter().zip(&layout.runs) {
        let (sizes, uses_descriptor) = (join(&run.sizes), u8::from(run_layout.uses_descriptor));
        text += &format!("  {{{{{sizes}}}, {}u, {uses_descriptor}, {{\n", run.seed);
        for (array, placement) in layout.arrays.iter().zip(&run_layout.placements) {
            text += &format!("    {{{}}},\n", emit_array_fields(case, array, placement));
        }
        let (scalar_type, lane_count) = (case.style.arithmetic, case.style.lane_count());
        let count = layout.symbols.scalars.len();
        text += &format!("    {{{scalar_type:?}, {lane_count}, .count = {count}}}}}}},\n");
    }
    text + "};\n"
}

fn emit_array_fields(case: &Case, array: &Array, placement: &Placement) -> String {
    let Placement { extents, count, length, host } = placement;
    let location = match host {
        Some((index, offset)) => format!(", .host = {}, .offset = {offset}", index + 1),
        None if case.style.access == Access::Global => {
            format!(", .global = {}", array.global_name(case))
        }
        None => String::new(),
    };
    let (element, lane_count, extents) = (array.element, case.style.lane_count(), join(extents));
    format!("{element:?}, {lane_count}, {{{extents}}}, {count}, {length}{location}")
}

fn join(numbers: &[i64]) -> String {
    numbers.iter().map(i64::to_string).collect::<Vec<_>>().join(", ")
}
