//! Each program at its full size under `-O3`, Polly and Lory.

use anyhow::{Context, Result, ensure};

use super::program::{Program, Series};
use super::table::{format_markdown, format_milliseconds, format_ratio, geometric_mean};
use super::{Session, Suite, chart};
use crate::compile::{Language, Optimizer, Source, strings};
use crate::host;
use crate::process::progress;

/// One optimizer against the baseline.
struct Comparison {
    speedup: f64,
    compile_ratio: f64,
    has_same_results: bool,
}

struct Row {
    name: String,
    baseline_seconds: f64,
    polly: Option<Comparison>,
    lory: Comparison,
}

impl Row {
    fn lory_seconds(&self) -> f64 {
        self.baseline_seconds / self.lory.speedup
    }

    /// Polly's and Lory's speed-ups, then their compile times.
    fn ratios(&self) -> [Option<f64>; 4] {
        let polly = self.polly.as_ref();
        [
            polly.map(|polly| polly.speedup),
            Some(self.lory.speedup),
            polly.map(|polly| polly.compile_ratio),
            Some(self.lory.compile_ratio),
        ]
    }

    fn format_cells(&self) -> Vec<String> {
        let hash_status = match (
            self.lory.has_same_results,
            self.polly.as_ref().is_none_or(|p| p.has_same_results),
        ) {
            (true, true) => "same",
            (true, false) => "Polly differs",
            (false, _) => "LORY DIFFERS",
        };
        let times = [self.baseline_seconds, self.lory_seconds()].map(format_milliseconds);
        [
            &[self.name.clone()][..],
            &times,
            &self.ratios().map(format_ratio),
            &[hash_status.to_owned()],
        ]
        .concat()
    }
}

pub fn run(session: &Session, sources: &[Source]) -> Result<()> {
    let mut rows = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        let last = rows
            .last()
            .map(|row: &Row| format!(" (after {} at {:.2}x)", row.name, row.lory.speedup));
        progress(&format!(
            "[{}/{}] {}{}",
            index + 1,
            sources.len(),
            source.name(),
            last.unwrap_or_default()
        ));
        rows.push(measure_program(session, source)?);
    }
    progress("");

    let means = [0, 1, 2, 3]
        .map(|column| geometric_mean(rows.iter().filter_map(|row| row.ratios()[column])));
    let baseline = session.baseline().1;
    let heading = [
        "Program",
        &format!("{baseline} ms"),
        "Lory ms",
        "Polly",
        "Lory",
        "Polly compile",
        "Lory compile",
        "Hashes",
    ];
    let mut cells = vec![strings(&heading)];
    cells.extend(rows.iter().map(Row::format_cells));
    cells.push([strings(&["Geometric mean", "", ""]), means.map(format_ratio).into()].concat());
    let caption = format!(
        "Speed-up over {baseline} with {} on {}",
        session.machine(),
        host::get_processor_name()
    );
    println!(
        "{caption}, by the median of {} runs\n\n{}",
        session.options.runs,
        format_markdown(&cells)
    );
    if session.options.suite == Suite::Styles {
        let times = rows.iter().map(Row::lory_seconds);
        let spread = times.clone().fold(0.0, f64::max) / times.fold(f64::MAX, f64::min);
        println!("With Lory the slowest style takes {spread:.2}x as long as the fastest.");
    }

    if let Some(path) = &session.options.chart {
        let group = |name: &str, ratios: [Option<f64>; 4]| chart::Group {
            name: name.to_owned(),
            polly: ratios[0],
            lory: ratios[1],
        };
        rows.sort_by(|a, b| b.lory.speedup.total_cmp(&a.lory.speedup));
        let mut groups = vec![group("geometric mean", means)];
        groups.extend(rows.iter().map(|row| group(&row.name, row.ratios())));
        std::fs::write(path, chart::draw(&caption, &groups))
            .with_context(|| format!("writing {}", path.display()))?;
    }
    ensure!(rows.iter().all(|row| row.lory.has_same_results), "Lory changed a result");
    Ok(())
}

fn measure_program(session: &Session, source: &Source) -> Result<Row> {
    let arguments = session.program_arguments();
    let baseline = session.build(source, session.baseline().0, &[])?;
    let options = &session.measured_options();
    let lory = session.build(source, Optimizer::Lory { plugin: session.plugin, options }, &[])?;
    let polly = build_with_polly(session, source, &arguments);
    let programs: Vec<_> = [&baseline, &lory].into_iter().chain(&polly).collect();
    let series = Series::run_interleaved(&programs, &arguments, session.options.runs)?;
    let compare = |index: usize| Comparison {
        speedup: series[0].median() / series[index].median(),
        compile_ratio: programs[index].compile_seconds / baseline.compile_seconds,
        has_same_results: series[index].matches(&series[0]),
    };
    let polly = polly.is_some().then(|| compare(2));
    Ok(Row { name: source.name(), baseline_seconds: series[0].median(), polly, lory: compare(1) })
}

/// Returns `None` if Polly is disabled, is unavailable for the language, or fails.
fn build_with_polly(session: &Session, source: &Source, arguments: &[String]) -> Option<Program> {
    if session.options.no_polly || source.language == Language::Rust {
        return None;
    }
    let all_options = session.measured_options();
    let polly_options = all_options.iter().filter(|option| option.starts_with("-polly"));
    let options = ["-polly"].into_iter().chain(polly_options.map(String::as_str));
    let mut flags = strings(&options.flat_map(|option| ["-mllvm", option]).collect::<Vec<_>>());
    flags.extend(session.options.parallel.then(|| "-fopenmp".to_owned()));
    let program = session
        .build(source, Optimizer::O3, &flags)
        .and_then(|program| program.run(arguments).map(|_| program));
    program.inspect_err(|error| eprintln!("Leaving Polly out of {}: {error:#}", source.name())).ok()
}
