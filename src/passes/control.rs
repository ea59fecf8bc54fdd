//! What the user has asked for one function, with `annotate("lory=off")` or `annotate("lory=force")`.

use crate::llvm;
use crate::llvm::Function;

/// The function attribute that an annotation turns into, and that copies of the function inherit.
const ATTRIBUTE: &str = "lory";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Request {
    Off,
    Force,
}

fn find_requested_word(function: &Function) -> Option<String> {
    function.string_attribute(ATTRIBUTE).or_else(|| {
        function.annotations().iter().find_map(|text| Some(text.strip_prefix("lory=")?.to_owned()))
    })
}

pub fn find_request(function: &Function) -> Option<Request> {
    Some(match find_requested_word(function)?.as_str() {
        "off" => Request::Off,
        "force" => Request::Force,
        word => llvm::exit_with_error(&format!(
            "bad annotation 'lory={word}' on {}: expected lory=off or lory=force",
            function.name()
        )),
    })
}

/// Runs before inlining, which would separate a function's loops from its annotation.
pub fn preserve_request(function: &Function) -> bool {
    let Some(word) = find_requested_word(function) else { return false };
    function.set_attribute(ATTRIBUTE, &word);
    if !function.has_attribute("alwaysinline") {
        function.set_attribute("noinline", "");
    }
    true
}
