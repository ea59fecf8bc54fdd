//! Lory against `-O3` from tiny sizes to beyond the caches, to show that nothing gets slower.

use anyhow::{Result, ensure};

use super::Session;
use super::program::{Program, Series, format_size_arguments};
use super::table::format_markdown;
use crate::compile::{Optimizer, Source};
use crate::host;
use crate::process::progress;

const SIZES: &[u32] =
    &[2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100, 128, 256, 500, 1024, 1600, 4096];
/// Calls are repeated until they take about this long.
const TARGET_SECONDS: f64 = 0.01;
/// A program's sweep ends after the first size at which one call takes this long.
const MAX_CALL_SECONDS: f64 = 1.0;
const SLOWDOWN_THRESHOLD: f64 = 0.95;

pub fn run(session: &Session, sources: &[Source]) -> Result<()> {
    let sizes = session.sizes_or(SIZES);
    let mut rows =
        vec![["Program".to_owned()].into_iter().chain(sizes.iter().map(u32::to_string)).collect()];
    let mut slowdowns = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        let name = source.name();
        let plain = session.build(source, Optimizer::O3, &[])?;
        let lory = session.build(source, session.lory(), &[])?;
        let mut row = vec![name.clone()];
        for &size in sizes {
            progress(&format!("[{}/{}] {name} at {size}", index + 1, sources.len()));
            let Some(repeats) = calibrate_repeats(&plain, size)? else { break };
            let series = Series::run_interleaved(
                &[&plain, &lory],
                &format_size_arguments(size, repeats),
                session.options.runs,
            )?;
            ensure!(
                series[1].matches(&series[0]),
                "Lory changed the result of {name} at size {size}"
            );
            let (before, after) = (series[0].best(), series[1].best());
            row.push(format!("{:.2}", before / after));
            if before / after < SLOWDOWN_THRESHOLD {
                let extra = (after - before) * 1e9 / repeats as f64;
                slowdowns
                    .push(format!("{name} at {size}: {:.2}x, {extra:.1} ns more", before / after));
            }
            if before > MAX_CALL_SECONDS {
                break;
            }
        }
        rows.push(row);
    }
    progress("");
    let (machine, runs) = (session.machine(), session.options.runs);
    println!(
        "Speed-up over -O3 at each size with {machine} on {}, by the best of {runs} runs\n",
        host::get_processor_name()
    );
    println!("{}\nBelow {SLOWDOWN_THRESHOLD}x: {}", format_markdown(&rows), slowdowns.len());
    slowdowns.iter().for_each(|slowdown| println!("- {slowdown}"));
    Ok(())
}

/// How many repeats make a run long enough to time; `None` if the size is past the limit.
fn calibrate_repeats(program: &Program, size: u32) -> Result<Option<u64>> {
    let mut repeats = 1;
    while let Some(sample) = program.try_run(&format_size_arguments(size, repeats))? {
        if sample.seconds > TARGET_SECONDS / 2.0 {
            return Ok(Some(repeats));
        }
        repeats *= (TARGET_SECONDS / sample.seconds).clamp(2.0, 1000.0) as u64;
    }
    Ok(None)
}
