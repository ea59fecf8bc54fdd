//! Checks the remarks of a build, and the `-lory-report` output of its run.

use anyhow::{Result, ensure};

use crate::compile::{INTERNAL_ERROR, Language};

/// Where a fast version must run.
#[derive(Clone, Debug, PartialEq)]
pub enum FastVersion {
    Anywhere,
    InFunction(String),
}

#[derive(Clone, Default, PartialEq)]
pub struct Expectations {
    /// Each of these is a substring of some remark.
    pub remarks: Vec<String>,
    /// None of these is a substring of any remark.
    pub absent_remarks: Vec<String>,
    /// Each of these is applied to some loop nest.
    pub transformations: Vec<String>,
    pub fast_versions: Vec<FastVersion>,
}

impl Expectations {
    /// The subset that holds on every target and for every tile size.
    pub fn for_any_target(&self) -> Self {
        Self { fast_versions: self.fast_versions.clone(), ..Self::default() }
    }

    /// Checks the remarks in `diagnostics`, the compiler's stderr.
    pub fn check_remarks(&self, diagnostics: &str) -> Result<()> {
        let lines: Vec<_> = diagnostics.lines().filter(|line| line.contains("remark")).collect();
        let messages = lines.iter().map(|line| line.rsplit("remark: ").next().unwrap_or(line));
        let messages = messages.collect::<Vec<_>>().join("\n");
        let listing = lines.join("\n");
        for text in &self.remarks {
            ensure!(messages.contains(text), "no remark contains `{text}`:\n{listing}");
        }
        for text in self.absent_remarks.iter().map(String::as_str).chain([INTERNAL_ERROR]) {
            ensure!(!messages.contains(text), "a remark contains `{text}`:\n{listing}");
        }
        let applied: Vec<_> = diagnostics.lines().flat_map(parse_transformations).collect();
        for name in &self.transformations {
            ensure!(
                applied.contains(&name.as_str()),
                "no loop nest gets the transformation `{name}`:\n{diagnostics}"
            );
        }
        Ok(())
    }

    /// Checks the counters in `stderr` of a program built with `-lory-report`.
    pub fn check_report(&self, stderr: &str, language: Language) -> Result<()> {
        let symbols: Vec<_> = stderr.lines().filter_map(parse_fast_version_symbol).collect();
        for fast_version in &self.fast_versions {
            let FastVersion::InFunction(name) = fast_version else {
                ensure!(!symbols.is_empty(), "no fast version ran; the report is:\n{stderr}");
                continue;
            };
            // The symbols of the other languages are mangled.
            let matches_name = |symbol: &&str| {
                symbol == name || (language != Language::C && symbol.contains(name))
            };
            ensure!(
                symbols.iter().any(matches_name),
                "no fast version ran in `{name}`; the report is:\n{stderr}"
            );
        }
        Ok(())
    }
}

/// Returns `a` and `b` for the line `loop nest optimized: a (i, j), b; run-time checks: ...`.
fn parse_transformations(line: &str) -> Vec<&str> {
    let Some((_, summary)) = line.split_once("loop nest optimized: ") else { return Vec::new() };
    let summary = summary.split([';', '[']).next().unwrap_or(summary);
    let outside_parentheses = summary.split(['(', ')']).step_by(2);
    outside_parentheses.flat_map(|names| names.split(',')).map(str::trim).collect()
}

/// Returns `f` for the line `lory: a.c:2: f: 3 x fast version`.
fn parse_fast_version_symbol(line: &str) -> Option<&str> {
    let (label_and_count, _) = line.strip_prefix("lory: ")?.split_once(" x fast version")?;
    label_and_count.rsplit(": ").nth(1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::strings;

    #[test]
    fn remarks_match_messages_and_not_file_names() {
        let expected = Expectations { remarks: strings(&["packed"]), ..Expectations::default() };
        assert!(expected.check_remarks("a.c:1:1: remark: nest packed, split").is_ok());
        assert!(expected.check_remarks("packed.c:1:1: remark: nest split").is_err());
        assert!(expected.check_remarks("a.c:1:1: remark: packed, internal error").is_err());
    }

    #[test]
    fn transformations_exclude_loop_names_and_checks() {
        let remark =
            "remark: loop nest optimized: fused (i, split), packed; run-time checks: wavefront";
        let is_applied = |name| {
            let transformations = strings(&[name]);
            Expectations { transformations, ..Default::default() }.check_remarks(remark).is_ok()
        };
        assert!(is_applied("fused") && is_applied("packed"));
        assert!(!is_applied("split") && !is_applied("wavefront"));
    }

    #[test]
    fn only_the_fast_version_of_the_named_function_counts() {
        let report = "lory: a.c:2: scale_rows: 2 x fast version\n\
                      lory: scale: 1 x original code; the fast version needs a larger problem\n";
        let has_run = |fast_version, report, language| {
            let expected = Expectations { fast_versions: vec![fast_version], ..Default::default() };
            expected.check_report(report, language).is_ok()
        };
        assert!(has_run(FastVersion::Anywhere, report, Language::C));
        assert!(!has_run(FastVersion::Anywhere, report.lines().last().unwrap(), Language::C));
        assert!(has_run(FastVersion::InFunction("scale_rows".into()), report, Language::C));
        assert!(!has_run(FastVersion::InFunction("scale".into()), report, Language::C));
        assert!(has_run(FastVersion::InFunction("rows".into()), report, Language::Cxx));
    }
}
