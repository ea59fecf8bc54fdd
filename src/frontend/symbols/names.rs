//! Names for isl: unique, and made of ASCII letters, digits and `_`, whatever the user wrote.

use std::collections::{BTreeMap, BTreeSet};

const KEYWORDS: [&str; 18] = [
    "and", "ceil", "ceild", "exists", "false", "floor", "floord", "implies", "infinity", "infty",
    "max", "min", "mod", "nan", "not", "or", "rat", "true",
];

pub struct NameGenerator {
    use_llvm_names: bool,
    taken: BTreeSet<String>,
    counts: BTreeMap<&'static str, usize>,
}

impl NameGenerator {
    pub fn new(use_llvm_names: bool) -> Self {
        Self { use_llvm_names, taken: BTreeSet::new(), counts: BTreeMap::new() }
    }

    /// For a new attempt at a model, in which parameters keep their names.
    pub fn keeping_params(mut self) -> Self {
        self.counts.remove("MemRef");
        self.taken.retain(|name| !name.starts_with("MemRef"));
        self
    }

    pub fn param(&mut self, given: &str) -> String {
        let given = self.cleaned(given);
        // Iterators are called `i0` or `c0`.
        let is_like_iterator = given.len() > 1 && given[1..].bytes().all(|c| c.is_ascii_digit());
        let name = match given.bytes().next() {
            None => self.numbered("p_"),
            Some(first)
                if first.is_ascii_digit()
                    || is_like_iterator
                    || KEYWORDS.contains(&&*given.to_lowercase()) =>
            {
                format!("p_{given}")
            }
            Some(_) => given,
        };
        self.unique(name)
    }

    /// Such as `MemRef_A`, or `MemRef0` for a value without a name.
    pub fn stem(&mut self, prefix: &'static str, given: &str) -> String {
        match self.cleaned(given) {
            given if given.is_empty() => self.numbered(prefix),
            given => format!("{prefix}_{given}"),
        }
    }

    pub fn unique(&mut self, requested: String) -> String {
        let mut name = requested.clone();
        for attempt in 1.. {
            if self.taken.insert(name.clone()) {
                break;
            }
            name = format!("{requested}_{attempt}");
        }
        name
    }

    fn cleaned(&self, given: &str) -> String {
        let given = if self.use_llvm_names { given } else { "" };
        given.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
    }

    fn numbered(&mut self, prefix: &'static str) -> String {
        let count = self.counts.entry(prefix).or_default();
        *count += 1;
        format!("{prefix}{}", *count - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_names_become_distinct_identifiers() {
        let mut names = NameGenerator::new(true);
        let built = ["n]: x", "n__ x", "é", "min", "c0", "0", ""].map(|given| names.param(given));
        assert_eq!(built, ["n___x", "n___x_1", "_", "p_min", "p_c0", "p_0", "p_0_1"]);
    }
}
