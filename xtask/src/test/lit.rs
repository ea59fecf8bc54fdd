//! The lit + FileCheck tests under test/.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{Options, SuiteTotals};
use crate::{packages, process, workspace};

pub fn run(
    plugin: &Path,
    plugin19: Option<&Path>,
    options: &Options,
    totals: &mut SuiteTotals,
) -> Result<()> {
    let bindir = process::run(Command::new("llvm-config-22").arg("--bindir"))?.stdout;
    let mut lit = Command::new(Path::new(bindir.trim()).join("lit"));
    lit.args(["--verbose", "--allow-empty-runs"]).arg(workspace::root().join("test"));
    lit.arg(format!("--filter={}", escape_filter(&options.filter)));
    lit.arg(format!("--param=xtask={}", std::env::current_exe()?.display()));
    lit.arg(format!("--param=plugin={}", plugin.display()));
    lit.args(plugin19.map(|plugin| format!("--param=plugin19={}", plugin.display())));
    if options.valgrind {
        packages::ensure(&[packages::VALGRIND])?;
        lit.arg("--param=valgrind");
    }

    let failed_before = totals.failed.len();
    let status = process::stream(&mut lit, |line| {
        match line.split_once(": Lory :: ") {
            Some(("PASS" | "XFAIL", _)) => return totals.passed += 1,
            Some(("UNSUPPORTED", _)) => totals.skipped += 1,
            Some(("FAIL" | "XPASS" | "UNRESOLVED" | "TIMEOUT", rest)) => {
                let name = rest.rsplit_once(" (").map_or(rest, |(name, _progress)| name);
                totals.failed.push(format!("test/{name}"));
            }
            _ => {}
        }
        println!("{line}");
    })?;
    if !status.success() && totals.failed.len() == failed_before {
        totals.failed.push("lit".to_owned());
    }
    Ok(())
}

/// The regular expression that matches `filter` in a path relative to test/.
fn escape_filter(filter: &str) -> String {
    let relative = filter.strip_prefix("test/").unwrap_or(filter);
    relative
        .chars()
        .map(|c| if c.is_ascii_punctuation() { format!("\\{c}") } else { c.into() })
        .collect()
}
