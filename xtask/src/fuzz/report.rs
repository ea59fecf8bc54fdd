//! The counts that a run of the comparison ends with.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use super::diagnostics::{FailureKind, Remark};

/// The words by which a remark names the mechanisms that a plan uses.
const MECHANISMS: [&str; 16] = [
    "outer-loop-vectorized",
    "node-split",
    "skewed",
    "distributed",
    "interchanged",
    "fused",
    "cache-tiled",
    "time-tiled",
    "split",
    "packed",
    "expanded",
    "register-tiled",
    "vectorized",
    "wavefront",
    "reordered",
    "parallel",
];
const MAX_REASON_COUNT: usize = 15;

#[derive(Default)]
struct Counts {
    compared: usize,
    transformed: usize,
}

impl Counts {
    fn add(&mut self, is_transformed: bool) {
        self.compared += 1;
        self.transformed += usize::from(is_transformed);
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:7} of {:<6}", self.transformed, self.compared)
    }
}

#[derive(Default)]
pub struct Report {
    families: BTreeMap<String, Counts>,
    features: BTreeMap<&'static str, Counts>,
    mechanisms: [usize; MECHANISMS.len()],
    reasons: BTreeMap<String, usize>,
    pub failures: Vec<(FailureKind, PathBuf)>,
}

impl Report {
    pub fn record(&mut self, family: &str, features: &[&'static str], remarks: &[Remark]) {
        let (passed, missed): (Vec<&Remark>, Vec<_>) =
            remarks.iter().partition(|remark| remark.passed);
        self.families.entry(family.to_owned()).or_default().add(!passed.is_empty());
        for feature in features {
            self.features.entry(feature).or_default().add(!passed.is_empty());
        }
        for (count, word) in self.mechanisms.iter_mut().zip(MECHANISMS) {
            *count += usize::from(passed.iter().any(|remark| remark.text.contains(word)));
        }
        if passed.is_empty() {
            let reason = missed.first().map_or("no remark", |remark| &remark.text);
            // Costs and locations follow the semicolon, and differ from case to case.
            let reason = reason.split(';').next().unwrap_or(reason);
            *self.reasons.entry(reason.to_owned()).or_default() += 1;
        }
    }

    pub fn transformed_count(&self) -> usize {
        self.families.values().map(|counts| counts.transformed).sum()
    }

    pub fn compared_count(&self) -> usize {
        self.families.values().map(|counts| counts.compared).sum()
    }

    /// A comparison of programs that Lory left unchanged proves nothing.
    pub fn check_transformed_count(&self, min_count: usize) -> anyhow::Result<()> {
        let count = self.transformed_count();
        anyhow::ensure!(
            count >= min_count,
            "{count} nests transformed, expected at least {min_count}"
        );
        Ok(())
    }

    pub fn summary(&self) -> String {
        let (compared, transformed) = (self.compared_count(), self.transformed_count());
        format!("{compared} compared, {transformed} transformed, {} failures", self.failures.len())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "Transformed, by family:")?;
        for (family, counts) in &self.families {
            writeln!(f, "{counts} {family}")?;
        }
        writeln!(f, "Transformed, by feature:")?;
        for (feature, counts) in &self.features {
            writeln!(f, "{counts} {feature}")?;
        }
        writeln!(f, "Reached each mechanism:")?;
        for (count, word) in self.mechanisms.iter().zip(MECHANISMS) {
            writeln!(f, "{count:7} {word}")?;
        }
        writeln!(f, "Most common reasons for rejecting a nest:")?;
        let mut reasons: Vec<_> = self.reasons.iter().collect();
        reasons.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        for (reason, count) in reasons.into_iter().take(MAX_REASON_COUNT) {
            writeln!(f, "{count:7} {reason}")?;
        }
        for (kind, path) in &self.failures {
            writeln!(f, "{kind:?}: {}", path.display())?;
        }
        write!(f, "{}", self.summary())
    }
}
