//! The run-and-compare tests: each program must print with Lory what its reference build prints,
//! and meet the expectations that its directives state.

mod directives;
mod expectations;
mod reference;
mod variants;

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use super::SuiteTotals;
use crate::compare::Run;
use crate::compile::{Build, Optimizer, Source, strings};
use crate::{packages, workspace};
use directives::Directives;
use variants::Variant;

/// Determines how a program is built and run.
#[derive(Clone, Copy, PartialEq)]
enum ProgramKind {
    /// Built in several modes and for several targets, and compared with `-O0`.
    Test,
    /// As `Test`, but run at its edge sizes. It also states its transformations.
    Benchmark,
    /// Built with its own x86 flags, and compared with the same build without the plugin.
    Fault,
}

const DIRECTORIES: &[(&str, ProgramKind)] = &[
    ("test/programs", ProgramKind::Test),
    ("test/hazards", ProgramKind::Test),
    ("test/faults", ProgramKind::Fault),
    ("bench/kernels", ProgramKind::Benchmark),
    ("bench/styles", ProgramKind::Benchmark),
];

struct Program {
    /// The path relative to the workspace root.
    name: String,
    source: Source,
    kind: ProgramKind,
}

struct TestResult {
    label: String,
    passed: bool,
}

pub fn run(plugin: &Path, filter: &str, totals: &mut SuiteTotals) -> Result<()> {
    let mut programs = find_programs(filter)?;
    if cfg!(target_arch = "x86_64") {
        packages::ensure(&[packages::X86_32])?;
    } else {
        totals.skipped += programs.extract_if(.., |test| test.kind == ProgramKind::Fault).count();
    }
    let results: Vec<_> = (programs.par_iter().with_max_len(1))
        .flat_map_iter(|program| program.check_all_variants(plugin))
        .collect();
    for TestResult { label, passed } in results {
        if passed { totals.passed += 1 } else { totals.failed.push(label) }
    }
    Ok(())
}

fn find_programs(filter: &str) -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for &(directory, kind) in DIRECTORIES {
        for source in Source::all_in(directory)? {
            let name = source.path.strip_prefix(workspace::root())?.display().to_string();
            if name.contains(filter) {
                programs.push(Program { name, source, kind });
            }
        }
    }
    Ok(programs)
}

impl Program {
    fn read_directives(&self) -> Result<Directives> {
        Directives::parse(&std::fs::read_to_string(&self.source.path)?, self.kind)
    }

    /// Returns one result for each variant, or one failure if the directives are invalid.
    fn check_all_variants(&self, plugin: &Path) -> Vec<TestResult> {
        let directives = match self.read_directives() {
            Ok(directives) => directives,
            Err(error) => return vec![report_result(self.name.clone(), Err(error))],
        };
        let variants = variants::create_variants(&self.source, self.kind, &directives);
        let results = variants.iter().map(|variant| {
            let label =
                format!("{} ({}) {}", self.name, variant.machine, variant.options.join(" "));
            report_result(label, self.check_variant(plugin, variant))
        });
        results.collect()
    }

    fn check_variant(&self, plugin: &Path, variant: &Variant) -> Result<()> {
        let (optimizer, arguments) = match self.kind {
            ProgramKind::Test => (Optimizer::None, Vec::new()),
            ProgramKind::Benchmark => (Optimizer::None, strings(&["small"])),
            ProgramKind::Fault => (Optimizer::O3, Vec::new()),
        };
        let Variant { machine, flags, options, expectations } = variant;
        let reference = Build { source: &self.source, machine: *machine, optimizer, flags };
        let expected_output = reference::get_output(&reference, &arguments)?;
        let optimizer = Optimizer::Lory { plugin, options };
        let run = Run::execute(&Build { optimizer, ..reference }, &arguments)?;
        run.check_output(&expected_output)?;
        expectations.check_remarks(&run.remarks)?;
        expectations.check_report(&run.stderr, self.source.language)
    }
}

fn report_result(label: String, result: Result<()>) -> TestResult {
    match &result {
        Ok(()) => println!("ok   {label}"),
        Err(error) => println!("FAIL {label}\n{error:#}\n"),
    }
    TestResult { label, passed: result.is_ok() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_program_has_valid_directives() {
        for program in super::find_programs("").unwrap() {
            if let Err(error) = program.read_directives() {
                panic!("{}: {error:#}", program.name);
            }
        }
    }
}
