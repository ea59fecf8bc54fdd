//! `cargo xtask bench`: Lory against plain `-O3`, Polly and OpenBLAS.

mod blas;
mod chart;
mod optree;
mod plugins;
pub mod program;
mod speedups;
mod sweep;
mod table;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::compile::{Build, Machine, Optimizer, PARALLEL, Source, strings};
use crate::packages;
use crate::workspace::PluginChoice;
use program::Program;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    plugin: PluginChoice,
    /// Measure against this build of the plugin, instead of against -O3 and Polly.
    #[arg(long, value_name = "FILE", conflicts_with_all = ["sweep", "chart"])]
    baseline_plugin: Option<PathBuf>,
    /// Which programs to measure.
    #[arg(long, default_value = "kernels")]
    suite: Suite,
    /// Measure Lory against -O3 at each of --sizes, by the best run.
    #[arg(long)]
    sweep: bool,
    /// The sizes for --sweep and for the blas suite.
    #[arg(long, value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
    sizes: Vec<u32>,
    /// The processor to compile for, or `none` for no -march.
    #[arg(long, default_value = "native")]
    march: String,
    /// How often each build is run.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Give Polly and Lory -polly-parallel, and measure them against Lory on one thread.
    #[arg(long, conflicts_with = "sweep")]
    parallel: bool,
    /// Leave Polly out.
    #[arg(long)]
    no_polly: bool,
    /// Run the edge sizes, which checks the benchmark without measuring anything of use.
    #[arg(long, conflicts_with = "sweep")]
    small: bool,
    /// Draw the speed-ups in this SVG file.
    #[arg(long, value_name = "FILE", conflicts_with = "sweep")]
    chart: Option<PathBuf>,
    /// An option for Lory, and for Polly if it starts with -polly; may be repeated.
    #[arg(long = "option", value_name = "OPTION", allow_hyphen_values = true)]
    options: Vec<String>,
    /// A flag for every compilation; may be repeated.
    #[arg(long = "flag", value_name = "FLAG", allow_hyphen_values = true)]
    flags: Vec<String>,
    /// Measure only the programs whose name contains one of these.
    filters: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Suite {
    /// Loop nests as applications write them.
    Kernels,
    /// One matrix product in every source style.
    Styles,
    /// Textbook products against OpenBLAS.
    Blas,
    /// The time of `print<polly-optree>` against Polly 19's.
    Optree,
}

/// What every measurement of one run shares.
struct Session<'a> {
    options: &'a Options,
    plugin: &'a Path,
}

impl Session<'_> {
    fn machine(&self) -> Machine<'_> {
        match self.options.march.as_str() {
            "none" => Machine::Baseline,
            name => Machine::March(name),
        }
    }

    fn lory(&self) -> Optimizer<'_> {
        Optimizer::Lory { plugin: self.plugin, options: &self.options.options }
    }

    /// What speed-ups are measured against, and its name.
    fn baseline(&self) -> (Optimizer<'_>, &str) {
        if self.options.parallel {
            (self.lory(), "one-thread Lory")
        } else {
            (Optimizer::O3, "-O3")
        }
    }

    /// The options of the builds that are measured against the baseline.
    fn measured_options(&self) -> Vec<String> {
        let threads = self.options.parallel.then(|| PARALLEL.to_owned());
        self.options.options.iter().cloned().chain(threads).collect()
    }

    fn program_arguments(&self) -> Vec<String> {
        strings(if self.options.small { &["small"] } else { &[] })
    }

    fn build(&self, source: &Source, optimizer: Optimizer, flags: &[String]) -> Result<Program> {
        let flags = &[flags, &self.options.flags].concat();
        Program::build(&Build { source, machine: self.machine(), optimizer, flags })
    }

    fn select<T>(&self, mut items: Vec<T>, name: impl Fn(&T) -> String) -> Result<Vec<T>> {
        let filters = &self.options.filters;
        items.retain(|item| filters.is_empty() || filters.iter().any(|f| name(item).contains(f)));
        ensure!(!items.is_empty(), "no program's name contains `{}`", filters.join("` or `"));
        Ok(items)
    }

    fn sizes_or<'a>(&'a self, default: &'a [u32]) -> &'a [u32] {
        if self.options.sizes.is_empty() { default } else { &self.options.sizes }
    }
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(
        !matches!(options.suite, Suite::Blas | Suite::Optree)
            || !(options.sweep || options.small || options.parallel)
                && options.chart.is_none()
                && options.baseline_plugin.is_none(),
        "the blas and optree suites take none of --sweep, --small, --parallel, --chart \
         and --baseline-plugin"
    );
    packages::ensure(&[packages::BUILD, packages::FORTRAN])?;
    let session = Session { options, plugin: &options.plugin.build()? };
    let directory = match options.suite {
        Suite::Kernels => "bench/kernels",
        Suite::Styles => "bench/styles",
        Suite::Blas => return blas::run(&session),
        Suite::Optree => return optree::run(&session),
    };
    let sources = session.select(Source::all_in(directory)?, Source::name)?;
    match &options.baseline_plugin {
        Some(baseline_plugin) => plugins::run(&session, &sources, baseline_plugin),
        None if options.sweep => sweep::run(&session, &sources),
        None => speedups::run(&session, &sources),
    }
}
