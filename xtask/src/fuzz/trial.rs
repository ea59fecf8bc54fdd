//! Builds one program with and without Lory, runs both, and reports how they differ.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::diagnostics::{Failure, FailureKind, Remark};
use super::program::Program;
use super::toolchain::{Toolchain, Variant};
use crate::process::{self, Finished};

const RUN_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Trial<'a> {
    toolchain: Toolchain<'a>,
    directory: TempDir,
    pub remarks: Vec<Remark>,
}

impl<'a> Trial<'a> {
    /// Builds `program` at `-O0` and with Lory. The inner error is a failure of Lory.
    pub fn build(toolchain: Toolchain<'a>, program: &Program) -> Result<Result<Self, Failure>> {
        let mut trial = Self { toolchain, directory: tempfile::tempdir()?, remarks: Vec::new() };
        // Building this first distinguishes a bug in the generator from one in Lory.
        trial.build_reference(program, Variant::O0)?;
        for mut command in toolchain.build_commands(program, Variant::Lory) {
            let finished =
                process::run_within(command.current_dir(&trial.directory), process::HANG_LIMIT)?;
            if !finished.succeeded() {
                let kind = match finished.status {
                    Some(_) => FailureKind::CompilerCrash,
                    None => FailureKind::CompilerHang,
                };
                return Ok(Err(Failure { kind, detail: finished.ending() }));
            }
            trial.remarks.extend(finished.stderr.lines().filter_map(Remark::parse));
        }
        Ok(Ok(trial))
    }

    fn build_reference(&self, program: &Program, variant: Variant) -> Result<()> {
        self.toolchain.write_sources(program, self.directory.path())?;
        let driver_command = self.toolchain.driver_command(program).into_iter();
        for mut command in driver_command.chain(self.toolchain.build_commands(program, variant)) {
            process::run(command.current_dir(&self.directory))?;
        }
        Ok(())
    }

    fn run(&self, variant: Variant, case: Option<u64>, timeout: Duration) -> Result<Finished> {
        let mut command = create_run_command(self.toolchain, variant, case);
        process::run_within(command.current_dir(&self.directory), timeout)
    }

    /// Whether the unoptimized program ends within `timeout`.
    pub fn terminates(&self, timeout: Duration) -> Result<bool> {
        Ok(self.run(Variant::O0, None, timeout)?.succeeded())
    }

    /// Runs the case with the number `case`, or a program without cases. Lory fails if it agrees
    /// neither with `-O0` nor with plain `-O3`, which is built from `isolate_case()` on demand.
    pub fn compare(
        &self,
        case: Option<u64>,
        isolate_case: impl FnOnce() -> Program,
    ) -> Result<Option<Failure>> {
        let expected = self.run(Variant::O0, case, RUN_TIMEOUT)?;
        ensure!(expected.succeeded(), "the program fails without Lory: {}", expected.ending());
        let mut actual = self.run(Variant::Lory, case, RUN_TIMEOUT)?;
        if actual.succeeded() && actual.stdout == expected.stdout {
            return Ok(None);
        }
        self.build_reference(&isolate_case(), Variant::O3)?;
        let optimized = self.run(Variant::O3, case, RUN_TIMEOUT)?;
        if actual.status.is_some_and(|status| !status.success()) {
            // That run has added the accesses and exceptions of plain -O3 to the allowed effects.
            actual = self.run(Variant::Lory, case, RUN_TIMEOUT)?;
        }
        if matches_a_reference(&actual, [&expected, &optimized]) {
            return Ok(None);
        }
        let (kind, detail) = match actual.status {
            None => (FailureKind::ProgramHang, String::new()),
            Some(status) if status.success() => {
                (FailureKind::WrongResult, format!("expected\n{}", expected.stdout))
            }
            Some(status) => (FailureKind::from_exit_code(status.code()), actual.ending()),
        };
        Ok(Some(Failure { kind, detail }))
    }
}

/// Each line is the hash of one run, and may match either reference: Lory's run-time checks send
/// some runs to the original code.
fn matches_a_reference(actual: &Finished, references: [&Finished; 2]) -> bool {
    let line_count = |finished: &Finished| finished.stdout.lines().count();
    let ends_alike = |other: &&Finished| {
        other.status == actual.status && line_count(other) == line_count(actual)
    };
    references.iter().any(ends_alike)
        && actual.stdout.lines().enumerate().all(|(index, line)| {
            references.iter().any(|other| other.stdout.lines().nth(index) == Some(line))
        })
}

/// The references record their effects in a file, against which Lory's variant is checked.
fn create_run_command(toolchain: Toolchain, variant: Variant, case: Option<u64>) -> Command {
    let mut command = toolchain.config.machine.launch(Path::new(variant.executable()));
    // Threads that spin at a barrier waste CPU time when they outnumber the cores.
    command.env("OMP_WAIT_POLICY", "passive");
    if let Some(number) = case {
        let mode = if variant == Variant::Lory { "check" } else { "record" };
        command.args([&number.to_string(), mode, &format!("effects-{number}")]);
    }
    command
}

/// Writes the sources of `program` to `directory`, with a script that builds and runs each variant.
pub fn save_reproducer(
    toolchain: Toolchain,
    program: &Program,
    case: Option<u64>,
    failure: &Failure,
    directory: &Path,
) -> Result<()> {
    std::fs::create_dir_all(directory)?;
    toolchain.write_sources(program, directory)?;
    let description = format!("{:?}: {}", failure.kind, failure.detail);
    let mut lines: Vec<_> = description.lines().map(|line| format!("# {line}")).collect();
    lines.push("cd \"$(dirname \"$0\")\" && rm -f effects-*".into());
    lines.extend(toolchain.driver_command(program).iter().map(process::show));
    for variant in [Variant::O0, Variant::O3, Variant::Lory] {
        lines.push(format!("\necho {}", variant.executable()));
        lines.extend(toolchain.build_commands(program, variant).iter().map(process::show));
        lines.push(process::show(&create_run_command(toolchain, variant, case)));
    }
    Ok(std::fs::write(directory.join("reproduce.sh"), lines.join("\n") + "\n")?)
}
