//! `cargo xtask fuzz`: compares random loop nests compiled with and without Lory.

mod campaign;
mod config;
mod csmith;
mod diagnostics;
mod generate;
mod nest;
mod program;
mod report;
mod shrink;
mod toolchain;
mod trial;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use rand::Rng;

use crate::workspace::PluginChoice;
pub use campaign::Campaign;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    plugin: PluginChoice,
    #[command(flatten)]
    parameters: Parameters,
}

#[derive(clap::Args, Default)]
pub struct Parameters {
    /// One seed always gives the same programs.
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// How many nests, or Csmith programs, to compare.
    #[arg(long, default_value_t = 2000)]
    pub count: u64,
    /// How many threads to use [default: one for each core].
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    pub jobs: usize,
    /// Generate only the families whose name contains this text.
    #[arg(long, default_value = "", hide_default_value = true)]
    pub family: String,
    /// Generate only this language [default: one batch in five is Fortran].
    #[arg(long, conflicts_with_all = ["csmith", "aarch64"])]
    pub language: Option<KernelLanguage>,
    /// Fail if Lory transforms fewer nests than this.
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    pub min_transformed: usize,
    /// Shrink this many failures, and save the others as they are.
    #[arg(long, value_name = "COUNT", default_value_t = 5)]
    pub shrink: usize,
    /// Where to save failing programs [default: target/fuzz].
    #[arg(long, value_name = "DIRECTORY")]
    pub output: Option<PathBuf>,
    /// Compare Csmith's programs instead of loop nests.
    #[arg(long)]
    pub csmith: bool,
    /// Compile for AArch64 and run under qemu-user.
    #[arg(long)]
    pub aarch64: bool,
    /// One more option for Lory; may be repeated.
    #[arg(long = "option", value_name = "OPTION", allow_hyphen_values = true)]
    pub options: Vec<String>,
    /// One more flag for both compilations; may be repeated.
    #[arg(long = "flag", value_name = "FLAG", allow_hyphen_values = true)]
    pub flags: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum KernelLanguage {
    C,
    Fortran,
}

pub fn run(options: &Options) -> Result<()> {
    let report = Campaign::run(&options.parameters, &options.plugin.build()?)?;
    println!("{report}");
    ensure!(report.failures.is_empty(), "some programs failed");
    report.check_transformed_count(options.parameters.min_transformed)
}

/// A generator whose stream is the same on every platform and in every release.
type Random = rand_chacha::ChaCha8Rng;

trait Pick: Rng {
    /// One of `choices`, which repeat to make themselves likelier.
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random_range(0..choices.len())]
    }
}

impl Pick for Random {}
