//! Turns cases into a program: a file of kernels in C or Fortran, and a C file that calls them.

mod aliasing;
mod c;
mod driver;
mod fortran;
mod layout;
mod style;
pub mod trace;

use std::ops::Range;

use super::nest::{Block, SIZES, Stmt, Symbols, walk_statements};
use crate::compile::Language;
pub use layout::Layout;
use style::{Access, Aggregate};
pub use style::{Bounds, Style, StyleHints};

/// The files that every program includes or links, by name and contents.
pub const RUNTIME_FILES: [(&str, &str); 4] = [
    ("kernel.h", include_str!("runtime/kernel.h")),
    ("driver.h", include_str!("runtime/driver.h")),
    ("driver.c", include_str!("runtime/driver.c")),
    ("monitor.c", include_str!("runtime/monitor.c")),
];

/// A value for each of `SIZES`.
pub type Sizes = [i64; SIZES.len()];

#[derive(Clone, PartialEq)]
pub struct Run {
    pub sizes: Sizes,
    /// Determines the data, the padding and the overlaps.
    pub seed: u32,
}

#[derive(Clone, PartialEq)]
pub struct Case {
    pub number: u64,
    pub family: String,
    pub nest: Block,
    pub style: Style,
    pub runs: Vec<Run>,
}

impl Case {
    /// The names under which the report counts this case.
    pub fn list_features(&self) -> Vec<&'static str> {
        let (style, symbols) = (&self.style, Symbols::collect(&self.nest));
        let mut has_exit = false;
        walk_statements(&mut self.nest.clone(), &mut |mut cursor| {
            has_exit |= matches!(cursor.stmt(), Stmt::Exit(_));
        });
        let is_fortran = style.language == Language::Fortran;
        let has_alias = style.restrict && aliasing::find_elementwise_pair(&self.nest).is_some();
        let features = [
            ("C", !is_fortran),
            ("Fortran, explicit shape", is_fortran && style.access == Access::Shaped),
            ("Fortran, assumed shape", is_fortran && style.access != Access::Shaped),
            ("aliased arguments", has_alias),
            ("constant initial values", !style.constants.is_empty()),
            ("descriptors", style.indirection.is_some()),
            ("early exits", has_exit),
            ("records", matches!(style.aggregate, Some(Aggregate::Record(_)))),
            ("traps", style.traps),
            ("vector types", matches!(style.aggregate, Some(Aggregate::Vector(_)))),
            ("written sizes", !symbols.written_sizes.is_empty()),
        ];
        features.into_iter().filter_map(|(name, is_present)| is_present.then_some(name)).collect()
    }
}

#[derive(Clone)]
pub struct Program {
    pub kernels: String,
    /// `None` if `kernels` has a `main` of its own.
    pub driver: Option<String>,
    /// The line numbers of each case in `kernels`.
    pub lines: Vec<Range<usize>>,
}

/// One case's function, and how the driver calls it.
struct Kernel {
    symbol: String,
    lines: Vec<String>,
    arguments: Vec<driver::Argument>,
}

impl Program {
    /// `cases` must have one language, and a layout each.
    pub fn emit(cases: &[Case]) -> Self {
        let is_fortran = cases[0].style.language == Language::Fortran;
        let mut kernel_lines = if is_fortran { Vec::new() } else { c::emit_prelude(cases) };
        let (mut lines, mut driver) = (Vec::new(), driver::DriverWriter::default());
        for case in cases {
            let layout = Layout::compute(case).expect("only cases with a layout are kept");
            let emit_kernel = if is_fortran { fortran::emit_kernel } else { c::emit_kernel };
            let kernel = emit_kernel(case, &layout);
            driver.add_case(case, &layout, &kernel);
            let first_line = kernel_lines.len() + 1;
            kernel_lines.extend(kernel.lines);
            lines.push(first_line..kernel_lines.len() + 1);
        }
        Self { kernels: kernel_lines.join("\n") + "\n", driver: Some(driver.finish()), lines }
    }
}

fn indent(lines: Vec<String>) -> Vec<String> {
    lines.into_iter().map(|line| format!("  {line}")).collect()
}
