//! Parses the comment lines in which a program states its flags and expectations.

use anyhow::{Result, bail, ensure};

use super::ProgramKind;
use super::expectations::{Expectations, FastVersion};

const FAST_VERSION_USAGE: &str = "expected one or more comment lines of these forms:
  FAST-VERSION: default [in FUNCTION...]   a fast version runs with default options
  FAST-VERSION: forced [in FUNCTION...]    a fast version runs with -lory-force
  FAST-VERSION: optional, REASON           the original code may run in every build";

const TRANSFORMATIONS_USAGE: &str = "a benchmark needs a comment line such as \
    `TRANSFORMATIONS: packed, vectorized`, with names from its -Rpass=lory remarks, \
    or `TRANSFORMATIONS: none`";

pub struct Directives {
    /// Compiler flags for every build, the reference included.
    pub flags: Vec<String>,
    /// Lory's options for every variant.
    pub options: Vec<String>,
    /// What must hold with default options.
    pub default: Expectations,
    /// What must hold with `-lory-force`.
    pub forced: Expectations,
}

impl Directives {
    /// Fails if `text` lacks a directive that programs of `kind` need, or has a malformed one.
    pub fn parse(text: &str, kind: ProgramKind) -> Result<Self> {
        let parse_remarks = |prefix: &str| Expectations {
            remarks: find_values(text, &format!("{prefix}REMARK:")),
            absent_remarks: find_values(text, &format!("{prefix}REMARK-NOT:")),
            ..Expectations::default()
        };
        let mut directives = Self {
            flags: find_words(text, "FLAGS:"),
            options: find_words(text, "OPTIONS:"),
            default: parse_remarks(""),
            forced: parse_remarks("FORCED-"),
        };

        let fast_versions = find_values(text, "FAST-VERSION:");
        ensure!(!fast_versions.is_empty(), "no FAST-VERSION directive; {FAST_VERSION_USAGE}");
        fast_versions.iter().try_for_each(|value| directives.add_fast_version(value))?;

        let transformations = find_values(text, "TRANSFORMATIONS:");
        ensure!(
            kind != ProgramKind::Benchmark || !transformations.is_empty(),
            TRANSFORMATIONS_USAGE
        );
        let names = transformations.iter().flat_map(|value| value.split(',')).map(str::trim);
        directives.default.transformations =
            names.filter(|&name| name != "none").map(str::to_owned).collect();

        ensure!(
            kind != ProgramKind::Fault || directives.forced == directives.default.for_any_target(),
            "a program in test/faults is never built with -lory-force, so it can have neither \
             `FAST-VERSION: forced` nor FORCED-REMARK"
        );
        Ok(directives)
    }

    fn add_fast_version(&mut self, value: &str) -> Result<()> {
        let (mode, fast_versions) = match value.split_whitespace().collect::<Vec<_>>()[..] {
            ["optional,", _, ..] => return Ok(()),
            [mode @ ("default" | "forced")] => (mode, vec![FastVersion::Anywhere]),
            [mode @ ("default" | "forced"), "in", ref names @ ..] if !names.is_empty() => {
                (mode, names.iter().map(|&name| FastVersion::InFunction(name.into())).collect())
            }
            _ => bail!("invalid directive `FAST-VERSION: {value}`; {FAST_VERSION_USAGE}"),
        };
        if mode == "default" {
            self.default.fast_versions.extend_from_slice(&fast_versions);
        }
        self.forced.fast_versions.extend(fast_versions);
        Ok(())
    }
}

/// Returns the text after `key` on each comment line that starts with `key`.
fn find_values(text: &str, key: &str) -> Vec<String> {
    let comments = text.lines().filter_map(|line| {
        ["//", "!", ";"].iter().find_map(|marker| line.trim_start().strip_prefix(marker))
    });
    let values = comments.filter_map(|comment| comment.trim_start().strip_prefix(key));
    values.map(|value| value.trim().to_owned()).collect()
}

fn find_words(text: &str, key: &str) -> Vec<String> {
    find_values(text, key).join(" ").split_whitespace().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_error(text: &str, kind: ProgramKind) -> String {
        Directives::parse(text, kind).err().expect("the directives are invalid").to_string()
    }

    #[test]
    fn expectations_apply_to_their_mode() {
        let text = "// REMARK: packed\n! FORCED-REMARK-NOT: split\nint x; // REMARK: no\n\
                    // FAST-VERSION: default in f\n// FAST-VERSION: forced in g\n";
        let Directives { default, forced, .. } =
            Directives::parse(text, ProgramKind::Test).unwrap();
        let [f, g] = ["f", "g"].map(|name| FastVersion::InFunction(name.into()));
        assert_eq!((default.remarks, forced.remarks), (vec!["packed".into()], vec![]));
        assert_eq!((default.absent_remarks, forced.absent_remarks), (vec![], vec!["split".into()]));
        assert_eq!((default.fast_versions, forced.fast_versions), (vec![f.clone()], vec![f, g]));
    }

    #[test]
    fn missing_and_malformed_directives_are_errors() {
        assert!(get_error("int x;", ProgramKind::Test).contains("no FAST-VERSION directive"));
        for value in ["", "always", "optional", "optional,", "forced in", "default f"] {
            let error = get_error(&format!("// FAST-VERSION: {value}"), ProgramKind::Test);
            assert!(error.contains("invalid directive"), "{value}: {error}");
        }
        let forced = "// FAST-VERSION: forced";
        assert!(get_error(forced, ProgramKind::Benchmark).contains("TRANSFORMATIONS"));
        assert!(get_error(forced, ProgramKind::Fault).contains("never built with -lory-force"));
    }
}
