//! `cargo xtask demo`: one matrix product with and without Lory.

use anyhow::{Result, ensure};

use crate::bench::program::{Program, Series};
use crate::compile::{Build, Machine, Optimizer, Source};
use crate::workspace::{self, PluginChoice};

const KERNEL: &str = "bench/kernels/gemm_flat.c";
const RUNS: u32 = 3;

pub fn run(choice: &PluginChoice) -> Result<()> {
    let plugin = choice.build()?;
    let source = Source::new(&workspace::root().join(KERNEL))?;
    let plain =
        Build { source: &source, machine: Machine::NATIVE, optimizer: Optimizer::O3, flags: &[] };
    let lory = Build { optimizer: Optimizer::Lory { plugin: &plugin, options: &[] }, ..plain };
    let series =
        Series::run_interleaved(&[&Program::build(&plain)?, &Program::build(&lory)?], &[], RUNS)?;
    let (before, after) = (series[0].median(), series[1].median());

    println!("\n{KERNEL}, a textbook matrix product:\n");
    println!("{:8.1} ms  clang-22 -O3 -march=native", before * 1e3);
    println!(
        "{:8.1} ms  clang-22 -O3 -march=native -fpass-plugin={}",
        after * 1e3,
        plugin.display()
    );
    ensure!(series[1].matches(&series[0]), "the results differ");
    println!("\nLory runs at {:.1}x the speed, and the results match bit for bit.", before / after);
    Ok(())
}
