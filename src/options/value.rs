//! The types that options have, and how each is read from text.

use std::num::NonZeroU32;

use regex_lite::Regex;

/// How a basic block is split into statements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Granularity {
    BasicBlock,
    /// Into parts that exchange no scalars.
    ScalarIndependence,
    /// After each store.
    Store,
}

/// The interface through which threads are started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Gnu,
    Llvm,
}

/// Zero, or a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorBytes(pub u32);

/// The name of a pass of the pipeline, or [`Self::ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PassName(pub &'static str);

impl PassName {
    pub const ALL: Self = Self("all");
}

/// The name of a pass that searches for plans.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SearchName(pub &'static str);

/// The type of an option. Errors say what was expected.
pub(super) trait OptionValue: Sized {
    const IS_FLAG: bool = false;

    fn read(text: &str) -> Result<Self, String>;

    fn set(&mut self, text: &str) -> Result<(), String> {
        *self = Self::read(text)?;
        Ok(())
    }
}

fn choose<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, String> {
    choices
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(text))
        .map(|(_, value)| *value)
        .ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            format!("one of {}", names.join(", "))
        })
}

impl OptionValue for bool {
    const IS_FLAG: bool = true;

    fn read(text: &str) -> Result<Self, String> {
        choose(text, &[("true", true), ("false", false), ("1", true), ("0", false)])
    }
}

impl OptionValue for Granularity {
    fn read(text: &str) -> Result<Self, String> {
        use Granularity::{BasicBlock, ScalarIndependence, Store};
        choose(text, &[("bb", BasicBlock), ("scalar-indep", ScalarIndependence), ("store", Store)])
    }
}

impl OptionValue for Backend {
    fn read(text: &str) -> Result<Self, String> {
        choose(text, &[("GNU", Self::Gnu), ("LLVM", Self::Llvm)])
    }
}

impl OptionValue for VectorBytes {
    fn read(text: &str) -> Result<Self, String> {
        choose(text, &[("0", 0), ("8", 8), ("16", 16), ("32", 32), ("64", 64)]).map(Self)
    }
}

impl OptionValue for PassName {
    fn read(text: &str) -> Result<Self, String> {
        let names = crate::pipeline::pass_names().chain([Self::ALL.0]);
        choose(text, &names.map(|name| (name, Self(name))).collect::<Vec<_>>())
    }
}

impl OptionValue for SearchName {
    fn read(text: &str) -> Result<Self, String> {
        let names = crate::pipeline::list_search_names();
        choose(text, &names.map(|name| (name, Self(name))).collect::<Vec<_>>())
    }
}

macro_rules! integer_values {
    ($($type:ty),*) => {$(
        impl OptionValue for $type {
            fn read(text: &str) -> Result<Self, String> {
                text.parse().map_err(|_| format!("an integer from {} to {}", Self::MIN, Self::MAX))
            }
        }
    )*};
}
integer_values!(u32, u64, NonZeroU32);

impl OptionValue for Regex {
    fn read(text: &str) -> Result<Self, String> {
        Self::new(text).map_err(|error| format!("a regular expression ({error})"))
    }
}

impl<T: OptionValue> OptionValue for Option<T> {
    fn read(text: &str) -> Result<Self, String> {
        T::read(text).map(Some)
    }
}

/// Splits `text` at the commas that are not escaped or inside the brackets of a regular expression.
fn split_list(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    // The index of the first member of the open character class. That member may be `]`.
    let mut class_start = None;
    let mut characters = text.char_indices();
    while let Some((index, character)) = characters.next() {
        match (class_start, character) {
            (_, '\\') => _ = characters.next(),
            (Some(first), ']') if index > first => class_start = None,
            (Some(_), _) => {}
            (None, '[') => {
                class_start = Some(index + if text[index..].starts_with("[^") { 2 } else { 1 });
            }
            (None, '(' | '{') => depth += 1,
            (None, ')' | '}') => depth = depth.saturating_sub(1),
            (None, ',') if depth == 0 => {
                items.push(&text[start..index]);
                start = index + 1;
            }
            _ => {}
        }
    }
    items.push(&text[start..]);
    items
}

/// Separated by commas. Each occurrence adds to the list.
impl<T: OptionValue> OptionValue for Vec<T> {
    fn read(text: &str) -> Result<Self, String> {
        split_list(text).into_iter().map(T::read).collect()
    }

    fn set(&mut self, text: &str) -> Result<(), String> {
        self.extend(Self::read(text)?);
        Ok(())
    }
}
