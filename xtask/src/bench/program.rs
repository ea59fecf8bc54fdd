//! A built benchmark, and the timing of its runs. bench/support/bench.h has the protocol.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::compile::{Build, Language, Source};
use crate::process::{self, HANG_LIMIT};

/// The exit status of a program that is asked for a size past its limit.
const SIZE_LIMIT_STATUS: i32 = 3;

pub struct Program {
    directory: TempDir,
    name: String,
    /// Without linking, except for Rust.
    pub compile_seconds: f64,
    /// Variables to set, or with `None` to remove, when it runs.
    pub environment: Vec<(&'static str, Option<&'static str>)>,
}

pub struct Sample {
    pub seconds: f64,
    pub output: String,
}

impl Program {
    pub fn build(build: &Build) -> Result<Self> {
        let (directory, name) = (tempfile::tempdir()?, build.source.name());
        // Unbound OpenMP threads may share one core for longer than a kernel runs.
        let environment = vec![("OMP_PROC_BIND", Some("true"))];
        let mut program = Self { directory, name, compile_seconds: 0.0, environment };
        let compilation = if build.source.language == Language::Rust {
            process::run(&mut build.command(&program.path()))?
        } else {
            let object = Source { path: program.path().with_extension("o"), ..*build.source };
            let compilation = process::run(build.command(&object.path).arg("-c"))?;
            process::run(&mut Build { source: &object, ..*build }.command(&program.path()))?;
            compilation
        };
        program.compile_seconds = compilation.elapsed.as_secs_f64();
        Ok(program)
    }

    fn path(&self) -> PathBuf {
        self.directory.path().join(&self.name)
    }

    /// `None` if the arguments ask for a size past the program's limit.
    pub fn try_run(&self, arguments: &[String]) -> Result<Option<Sample>> {
        let mut command = std::process::Command::new(self.path());
        for &(name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let finished = process::run_within(command.args(arguments), HANG_LIMIT)?;
        if finished.status.and_then(|status| status.code()) == Some(SIZE_LIMIT_STATUS) {
            return Ok(None);
        }
        ensure!(finished.succeeded(), "{} failed: {}", self.name, finished.ending());
        let seconds =
            finished.stderr.lines().find_map(|line| line.strip_prefix("seconds ")?.parse().ok());
        let seconds = seconds.with_context(|| format!("{} reported no time", self.name))?;
        Ok(Some(Sample { seconds, output: finished.stdout }))
    }

    pub fn run(&self, arguments: &[String]) -> Result<Sample> {
        self.try_run(arguments)?.with_context(|| format!("the size is too large for {}", self.name))
    }
}

pub fn format_size_arguments(size: u32, repeats: u64) -> [String; 3] {
    ["size".to_owned(), size.to_string(), repeats.to_string()]
}

/// One program's runs, fastest first.
pub struct Series(Vec<Sample>);

impl Series {
    /// Runs `programs` round-robin, `runs` times, so that system noise affects all of them equally.
    pub fn run_interleaved(
        programs: &[&Program],
        arguments: &[String],
        runs: u32,
    ) -> Result<Vec<Self>> {
        let mut all: Vec<_> = programs.iter().map(|_| Self(Vec::new())).collect();
        for _ in 0..runs {
            for (series, program) in all.iter_mut().zip(programs) {
                series.0.push(program.run(arguments)?);
            }
        }
        all.iter_mut().for_each(|series| series.0.sort_by(|a, b| a.seconds.total_cmp(&b.seconds)));
        Ok(all)
    }

    pub fn best(&self) -> f64 {
        self.0[0].seconds
    }

    pub fn median(&self) -> f64 {
        (self.0[(self.0.len() - 1) / 2].seconds + self.0[self.0.len() / 2].seconds) / 2.0
    }

    pub fn output(&self) -> &str {
        &self.0[0].output
    }

    /// Whether every run printed what `reference` did.
    pub fn matches(&self, reference: &Self) -> bool {
        self.0.iter().all(|sample| sample.output == reference.output())
    }
}
