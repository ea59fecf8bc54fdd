//! Running a compiler or a compiled program to its end, or to a time limit.

use std::fs::File;
use std::io::{BufRead, BufReader, IsTerminal, Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use wait_timeout::ChildExt;

/// Far more than any compilation or test program takes: past it, the process has hung.
pub const HANG_LIMIT: Duration = Duration::from_secs(300);

pub struct Finished {
    /// `None` if the process was killed at the time limit.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
    pub elapsed: Duration,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// How the process ended, and the start of what it wrote to stderr.
    pub fn ending(&self) -> String {
        let status = self.status.map_or("hung".to_owned(), |status| status.to_string());
        let lines: Vec<_> = self.stderr.lines().take(30).collect();
        format!("{status}\n{}", lines.join("\n"))
    }
}

/// Runs `command` and kills it after `limit`. Fails only if it cannot be started.
pub fn run_within(command: &mut Command, limit: Duration) -> Result<Finished> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let start = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot start {}", show(command)))?;
    let status = child.wait_timeout(limit)?;
    let elapsed = start.elapsed();
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    Ok(Finished { status, stdout: read_contents(stdout)?, stderr: read_contents(stderr)?, elapsed })
}

/// Runs `command`, which must succeed.
pub fn run(command: &mut Command) -> Result<Finished> {
    let finished = run_within(command, HANG_LIMIT)?;
    if !finished.succeeded() {
        bail!("{}\n{}", show(command), finished.ending());
    }
    Ok(finished)
}

/// Runs `command`, passing each line of its output to `inspect` as it comes.
pub fn stream(command: &mut Command, mut inspect: impl FnMut(&str)) -> Result<ExitStatus> {
    command.stdout(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot start {}", show(command)))?;
    for line in BufReader::new(child.stdout.take().expect("stdout is piped")).split(b'\n') {
        inspect(&String::from_utf8_lossy(&line?));
    }
    Ok(child.wait()?)
}

/// Shows how far a long task is. On a terminal the next call overwrites it, and "" clears it.
pub fn progress(text: &str) {
    if std::io::stderr().is_terminal() {
        eprint!("\r\x1b[K{text}");
    } else if !text.is_empty() {
        eprintln!("{text}");
    }
}

/// The command as one could paste it into a shell.
pub fn show(command: &Command) -> String {
    let quote = |word: &std::ffi::OsStr| {
        let word = word.to_string_lossy();
        let plain = word.chars().all(|c| c.is_alphanumeric() || "-+=/._,:".contains(c));
        if plain { word.into_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    let variables = command
        .get_envs()
        .filter_map(|(name, value)| Some(format!("{}={}", quote(name), quote(value?))));
    let words = std::iter::once(command.get_program()).chain(command.get_args()).map(quote);
    variables.chain(words).collect::<Vec<_>>().join(" ")
}

fn read_contents(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
