//! One build of the plugin against another: the run time and compile time of each program.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::Session;
use super::program::Series;
use super::table::{format_markdown, format_milliseconds, format_ratio, geometric_mean};
use crate::compile::{Optimizer, Source, strings};
use crate::host;
use crate::process::progress;

/// Each array holds the baseline plugin's value and then the measured plugin's.
struct Row {
    name: String,
    run_seconds: [f64; 2],
    compile_seconds: [f64; 2],
    has_same_results: bool,
}

impl Row {
    fn speedup(&self) -> f64 {
        self.run_seconds[0] / self.run_seconds[1]
    }

    fn compile_ratio(&self) -> f64 {
        self.compile_seconds[1] / self.compile_seconds[0]
    }

    fn format_cells(&self) -> Vec<String> {
        let mut cells = vec![self.name.clone()];
        cells.extend(self.run_seconds.map(format_milliseconds));
        cells.push(format_ratio(Some(self.speedup())));
        cells.extend(self.compile_seconds.map(format_milliseconds));
        cells.push(format_ratio(Some(self.compile_ratio())));
        cells.push(if self.has_same_results { "same" } else { "DIFFERENT" }.to_owned());
        cells
    }
}

pub fn run(session: &Session, sources: &[Source], baseline_plugin: &Path) -> Result<()> {
    let baseline_plugin = (baseline_plugin.canonicalize())
        .with_context(|| format!("no plugin at {}", baseline_plugin.display()))?;
    let mut rows = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        progress(&format!("[{}/{}] {}", index + 1, sources.len(), source.name()));
        rows.push(measure_program(session, source, &baseline_plugin)?);
    }
    progress("");

    let [speedup, compile_ratio] = [Row::speedup, Row::compile_ratio]
        .map(|get_ratio| format_ratio(geometric_mean(rows.iter().map(get_ratio))));
    let mut table = vec![strings(&[
        "Program",
        "Baseline ms",
        "Lory ms",
        "Speed-up",
        "Baseline compile ms",
        "Lory compile ms",
        "Compile time",
        "Hashes",
    ])];
    table.extend(rows.iter().map(Row::format_cells));
    table.push(strings(&["Geometric mean", "", "", &speedup, "", "", &compile_ratio]));
    println!(
        "{} against {} with {} on {}, by the median of {} runs\n\n{}",
        session.plugin.display(),
        baseline_plugin.display(),
        session.machine(),
        host::get_processor_name(),
        session.options.runs,
        format_markdown(&table)
    );
    ensure!(rows.iter().all(|row| row.has_same_results), "the two plugins give different results");
    Ok(())
}

fn measure_program(session: &Session, source: &Source, baseline_plugin: &Path) -> Result<Row> {
    let options = &session.measured_options();
    let build = |plugin| session.build(source, Optimizer::Lory { plugin, options }, &[]);
    let programs = [&build(baseline_plugin)?, &build(session.plugin)?];
    let arguments = session.program_arguments();
    let series = Series::run_interleaved(&programs, &arguments, session.options.runs)?;
    Ok(Row {
        name: source.name(),
        run_seconds: [series[0].median(), series[1].median()],
        compile_seconds: programs.map(|program| program.compile_seconds),
        has_same_results: series[1].matches(&series[0]),
    })
}
