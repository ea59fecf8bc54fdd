//! Reads function declarations from isl's preprocessed headers.

use std::collections::BTreeMap;

pub struct Function {
    /// The function's name and result type.
    pub head: Declaration,
    pub parameters: Vec<Declaration>,
}

/// `__isl_take isl_set *set` has the name `set` and the type `isl_set *`, and is owned.
pub struct Declaration {
    pub name: String,
    pub c_type: String,
    /// Whether ownership passes with the value.
    pub owned: bool,
}

/// The functions that have no callback and are not deprecated, sorted by name.
pub fn functions(headers: &str) -> Vec<Function> {
    let code: Vec<_> = headers.lines().filter(|line| !line.starts_with('#')).collect();
    let code = code.join(" ");
    let parsed = code.split([';', '{', '}']).filter_map(function);
    let by_name: BTreeMap<_, _> =
        parsed.map(|function| (function.head.name.clone(), function)).collect();
    by_name.into_values().collect()
}

fn function(text: &str) -> Option<Function> {
    let (head, parameters) = text.trim().strip_suffix(')')?.split_once('(')?;
    if parameters.contains('(') {
        return None;
    }
    let parameters = parameters.split(',').map(declaration).collect::<Option<_>>()?;
    Some(Function { head: declaration(head)?, parameters })
}

fn declaration(text: &str) -> Option<Declaration> {
    let text = text.replace('*', " * ");
    let owned = text.contains("__isl_take") || text.contains("__isl_give");
    let is_noise = |word: &str| word.starts_with("__isl_") || word == "struct";
    let mut words: Vec<_> = text.split_whitespace().filter(|word| !is_noise(word)).collect();
    let name = if *words.last()? == "*" { "unnamed" } else { words.pop()? };
    Some(Declaration { name: name.to_lowercase(), c_type: words.join(" "), owned })
}
