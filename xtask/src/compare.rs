//! Runs one program with and without Lory, and compares what it prints.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};

use crate::compile::{Build, Language, Machine, Optimizer, Source};
use crate::process::{self, Finished};
use crate::workspace::PluginChoice;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    plugin: PluginChoice,
    /// Transform the file with this opt pipeline alone, instead of compiling it at -O3.
    #[arg(long, value_name = "PIPELINE")]
    passes: Option<String>,
    /// Another source file to link, such as a C `main` for a file of IR.
    #[arg(long, value_name = "FILE")]
    driver: Option<PathBuf>,
    /// An argument for the program.
    #[arg(long = "arg", value_name = "WORD")]
    arguments: Vec<String>,
    /// The program: C, C++, Fortran, Rust or LLVM IR.
    file: PathBuf,
    /// Options for Lory (-lory-*, -polly*), and flags for both compilations.
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    flags: Vec<String>,
}

/// Prints Lory's remarks and the program's output, so that FileCheck can look at both.
pub fn run(options: &Options) -> Result<()> {
    let plugin = options.plugin.build()?;
    let directory = tempfile::tempdir()?;
    let (lory_options, mut flags): (Vec<_>, Vec<_>) = options
        .flags
        .iter()
        .filter(|&flag| flag != "-mllvm")
        .cloned()
        .partition(|flag| flag.starts_with("-lory") || flag.starts_with("-polly"));
    let source = Source::new(&options.file)?;
    let transformed = (options.passes.as_ref())
        .map(|passes| run_passes(&source, &flags, &plugin, passes, &lory_options, directory.path()))
        .transpose()?;
    flags.extend(options.driver.iter().map(|driver| driver.display().to_string()));

    let original = Build {
        source: &source,
        machine: Machine::Baseline,
        optimizer: Optimizer::None,
        flags: &flags,
    };
    let optimizer = Optimizer::Lory { plugin: &plugin, options: &lory_options };
    let changed = match &transformed {
        Some(source) => Build { source, ..original },
        None => Build { optimizer, ..original },
    };
    let expected = Run::execute(&original, &options.arguments)?;
    let actual = Run::execute(&changed, &options.arguments)?;
    print!("{}{}", actual.remarks, actual.stdout);
    actual.check_output(&expected.stdout)
}

/// Writes the IR that `passes` make of `source` into `directory`.
fn run_passes(
    source: &Source,
    flags: &[String],
    plugin: &Path,
    passes: &str,
    lory_options: &[String],
    directory: &Path,
) -> Result<Source> {
    let (mut input, output) = (source.path.clone(), directory.join("transformed.ll"));
    let mut pipeline = passes.to_owned();
    if source.language != Language::Ir {
        ensure!(source.language == Language::C, "--passes takes C or LLVM IR");
        input = directory.join("original.ll");
        let mut clang = Command::new("clang-22");
        clang.args(["-O2", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]).args(flags);
        process::run(clang.arg(&source.path).arg("-o").arg(&input))?;
        pipeline = format!("function(sroa,simplifycfg,loop-simplify),{passes}");
    }
    let mut opt = Command::new("opt-22");
    opt.arg(format!("-load-pass-plugin={}", plugin.display())).arg(format!("-passes={pipeline}"));
    opt.args(["-S", "-verify-each", "-pass-remarks=lory", "-pass-remarks-missed=lory"]);
    let finished = process::run(opt.args(lory_options).arg(input).arg("-o").arg(&output))?;
    print!("{}{}", finished.stderr, finished.stdout);
    Source::new(&output)
}

/// The output of one build of a program, and of its run.
pub struct Run {
    command: String,
    pub remarks: String,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Builds the program and runs it. Fails unless both exit with status 0.
    pub fn execute(build: &Build, arguments: &[String]) -> Result<Self> {
        let directory = tempfile::tempdir()?;
        let program = directory.path().join("program");
        let mut compiler = build.verifying(&program);
        let command = process::show(&compiler);
        let remarks = process::run(&mut compiler)?.stderr;
        match process::run(build.machine.launch(&program).args(arguments)) {
            Ok(Finished { stdout, stderr, .. }) => Ok(Self { command, remarks, stdout, stderr }),
            Err(error) => bail!("the program failed: {error}\nbuilt by: {command}"),
        }
    }

    /// Fails if the program's stdout is not `expected`, or if `expected` is empty.
    pub fn check_output(&self, expected: &str) -> Result<()> {
        ensure!(!expected.is_empty(), "the program prints nothing to compare");
        if self.stdout == expected {
            return Ok(());
        }
        let index = self.stdout.lines().zip(expected.lines()).take_while(|(a, b)| a == b).count();
        let [expected_line, actual_line] =
            [expected, &self.stdout].map(|text| text.lines().nth(index).unwrap_or("(nothing)"));
        bail!(
            "line {} of the output differs\nexpected: {expected_line}\n  actual: {actual_line}\n\
             built by: {}",
            index + 1,
            self.command
        )
    }
}
