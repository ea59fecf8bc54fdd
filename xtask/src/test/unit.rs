//! The workspace's Rust tests.

use std::process::Command;

use anyhow::Result;

use super::SuiteTotals;
use crate::{process, workspace};

pub fn run(filter: &str, totals: &mut SuiteTotals) -> Result<()> {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(workspace::root()).args(["test", "--workspace", "--no-fail-fast", filter]);
    let failed_before = totals.failed.len();
    let status = process::stream(&mut cargo, |line| {
        match line.strip_prefix("test ").and_then(|rest| rest.rsplit_once(" ... ")) {
            Some((_, "ok")) => return totals.passed += 1,
            Some((name, "FAILED")) => totals.failed.push(name.to_owned()),
            Some((_, outcome)) if outcome.starts_with("ignored") => totals.skipped += 1,
            _ => {}
        }
        if !line.is_empty() {
            println!("{line}");
        }
    })?;
    if !status.success() && totals.failed.len() == failed_before {
        totals.failed.push("cargo test".to_owned());
    }
    Ok(())
}
