//! `cargo xtask lint`: each language's formatter and linter, with warnings as errors.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{packages, workspace};

#[derive(clap::Args)]
pub struct Options {
    /// Reformat the files instead of reporting them.
    #[arg(long)]
    fix: bool,
}

pub fn run(options: &Options) -> Result<()> {
    packages::ensure(&[packages::BUILD, packages::LINT])?;
    let sh = workspace::shell()?;
    let (rustfmt_mode, clang_format_mode): (&[&str], &[&str]) =
        if options.fix { (&[], &["-i"]) } else { (&["--check"], &["--dry-run", "-Werror"]) };

    cmd!(sh, "cargo fmt --all {rustfmt_mode...}").run()?;
    let rust_programs = list_files(&sh, &["bench/*.rs", "test/*.rs"])?;
    check_each(&sh, "rustfmt", &[&["--edition=2024"], rustfmt_mode].concat(), &rust_programs)?;
    check_each(
        &sh,
        "clang-format-22",
        clang_format_mode,
        &list_files(&sh, &["*.c", "*.cpp", "*.h"])?,
    )?;
    check_each(&sh, "shellcheck", &[], &list_files(&sh, &["*.sh", ".ci/run"])?)?;
    cmd!(sh, "cargo clippy --workspace --all-targets -- -D warnings").run()?;
    Ok(())
}

fn check_each(sh: &Shell, tool: &str, flags: &[&str], files: &[String]) -> Result<()> {
    eprintln!("$ {tool} {} ({} files)", flags.join(" "), files.len());
    if !files.is_empty() {
        let status = cmd!(sh, "{tool} {flags...} {files...}").quiet().run();
        anyhow::ensure!(status.is_ok(), "{tool} reported errors");
    }
    Ok(())
}

/// The files of the checkout that match one of git's `patterns`.
fn list_files(sh: &Shell, patterns: &[&str]) -> Result<Vec<String>> {
    let list =
        cmd!(sh, "git ls-files -z --cached --others --exclude-standard {patterns...}").read()?;
    let present = list.split_terminator('\0').filter(|file| sh.path_exists(file));
    Ok(present.map(str::to_owned).collect())
}
