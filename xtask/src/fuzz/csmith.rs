//! Programs from Csmith.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::program::Program;
use crate::process;

/// Csmith does not promise termination: slower programs are skipped.
pub const TIMEOUT: Duration = Duration::from_secs(1);
pub const INCLUDE_FLAG: &str = "-I/usr/include/csmith";
/// Csmith's defaults rarely give a loop that Lory can model, so most programs are made simpler.
const OPTION_SETS: &[&str] = &[
    "",
    "--max-funcs 4 --no-volatiles --no-jumps",
    "--max-funcs 3 --no-volatiles --no-jumps --no-pointers --no-bitfields",
    "--max-funcs 3 --no-volatiles --no-jumps --max-block-size 3 --max-expr-complexity 5",
];

pub fn generate_program(seed: u64) -> Result<Program> {
    // Csmith leaves a file in its working directory.
    let directory = tempfile::tempdir()?;
    let mut csmith = Command::new("csmith");
    csmith.args(OPTION_SETS[seed as usize % OPTION_SETS.len()].split_whitespace());
    csmith.current_dir(&directory).args(["--seed", &seed.to_string()]);
    Ok(Program { kernels: process::run(&mut csmith)?.stdout, driver: None, lines: Vec::new() })
}
