//! Interned identifiers for parameters and generated loop variables.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, PoisonError};

/// A parameter, a generated loop's variable, or a value that generated code defines.
///
/// Symbols are equal if their ids are. They sort by name, so that the order of the terms of an
/// expression does not depend on what the process compiled before.
#[derive(Clone, Copy)]
pub struct Symbol(&'static SymbolData);

struct SymbolData {
    id: usize,
    name: String,
    label: String,
}

impl Symbol {
    /// The symbol that isl calls `name`.
    pub fn new(name: &str) -> Self {
        Self::intern(name, || name.to_owned())
    }

    /// A loop variable that listings call `label`. `number` tells it from others with that label.
    pub fn numbered(label: &str, number: usize) -> Self {
        Self::intern(&format!("{label}.{number}"), || label.to_owned())
    }

    /// The symbol that plays `role` for this one, such as the start of its cache tile.
    pub fn derive(self, role: &str) -> Self {
        Self::intern(&format!("{self}.{role}"), || format!("{}.{role}", self.label()))
    }

    /// Its unique name, as isl has it.
    pub fn name(self) -> &'static str {
        &self.0.name
    }

    /// Its name for listings, which need not be unique.
    pub fn label(self) -> &'static str {
        &self.0.label
    }

    fn intern(name: &str, label: impl FnOnce() -> String) -> Self {
        static TABLE: Mutex<BTreeMap<&str, Symbol>> = Mutex::new(BTreeMap::new());
        let mut table = TABLE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(symbol) = table.get(name) {
            return *symbol;
        }
        let data = SymbolData { id: table.len(), name: name.to_owned(), label: label() };
        let symbol = Self(Box::leak(Box::new(data)));
        table.insert(symbol.name(), symbol);
        symbol
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl Eq for Symbol {}

impl std::hash::Hash for Symbol {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.id.hash(state);
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.name().cmp(other.name()) }
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::Symbol;

    #[test]
    fn a_name_from_isl_gives_back_the_symbol() {
        let tile_start = Symbol::numbered("row", 7).derive("block");
        assert_eq!(Symbol::new("row.7.block"), tile_start);
        assert_eq!(Symbol::new("row.7.block").label(), "row.block");
        assert_ne!(Symbol::numbered("row", 8).derive("block"), tile_start);
    }
}
