//! `cargo xtask test`: runs each suite and adds up the results.

mod lit;
mod programs;
mod unit;

use anyhow::Result;

use crate::fuzz::{Campaign, Parameters};
use crate::packages;
use crate::workspace::PluginChoice;

const RANDOM_NEST_COUNT: u64 = 160;
const MIN_TRANSFORMED_COUNT: usize = 120;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    plugin: PluginChoice,
    /// Run only this suite; may be repeated.
    #[arg(long, value_name = "SUITE")]
    only: Vec<Suite>,
    /// With --dev or --plugin, build the plugin for LLVM 19 too, and run the lit tests that need it.
    #[arg(long)]
    llvm19: bool,
    /// Run opt under Valgrind in the lit tests.
    #[arg(long)]
    valgrind: bool,
    /// Run only the tests whose path or name contains this text.
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Suite {
    Unit,
    Lit,
    Programs,
    Fuzz,
}

#[derive(Default)]
struct SuiteTotals {
    passed: usize,
    skipped: usize,
    /// The names of the tests that failed.
    failed: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    packages::ensure(&[packages::BUILD, packages::FORTRAN, packages::TEST])?;
    if cfg!(target_arch = "x86_64") {
        packages::ensure(&[packages::AARCH64, packages::ARM])?;
    }
    let plugin = options.plugin.build()?;
    let is_enabled = |suite| options.only.is_empty() || options.only.contains(&suite);
    let mut totals = SuiteTotals::default();
    if is_enabled(Suite::Unit) {
        unit::run(&options.filter, &mut totals)?;
    }
    if is_enabled(Suite::Lit) {
        let with_llvm19 = options.llvm19 || options.plugin.is_release();
        let plugin19 = with_llvm19.then(|| options.plugin.build_for_older(19)).transpose()?;
        lit::run(&plugin, plugin19.as_deref(), options, &mut totals)?;
    }
    if is_enabled(Suite::Programs) {
        programs::run(&plugin, &options.filter, &mut totals)?;
    }
    if is_enabled(Suite::Fuzz) && "fuzz".contains(&options.filter) {
        let parameters = Parameters { seed: 1, count: RANDOM_NEST_COUNT, ..Parameters::default() };
        let report = Campaign::run(&parameters, &plugin)?;
        println!("{report}");
        totals.passed += report.compared_count() - report.failures.len();
        totals.failed.extend(report.failures.iter().map(|(_, path)| path.display().to_string()));
        if let Err(error) = report.check_transformed_count(MIN_TRANSFORMED_COUNT) {
            totals.failed.push(format!("fuzz: {error}"));
        }
    }

    for name in &totals.failed {
        println!("failed: {name}");
    }
    let skipped =
        if totals.skipped > 0 { format!(", {} skipped", totals.skipped) } else { "".into() };
    println!("{} passed, {} failed{skipped}", totals.passed, totals.failed.len());
    if !totals.failed.is_empty() {
        std::process::exit(1);
    }
    anyhow::ensure!(totals.passed + totals.skipped > 0, "no test matches `{}`", options.filter);
    Ok(())
}
