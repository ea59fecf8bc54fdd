//! Advice on a rejected nest that depends on the source language.

use std::path::Path;

use super::RejectReason;
use crate::llvm::Function;

#[derive(Clone, Copy)]
enum Language {
    /// C, C++, and any language that is not recognized.
    C,
    Fortran,
    Rust,
}

fn detect_language(file: &str) -> Language {
    let extension = Path::new(file).extension().unwrap_or_default().to_string_lossy();
    match &*extension.to_ascii_lowercase() {
        "f" | "for" | "ftn" | "fpp" | "f77" | "f90" | "f95" | "f03" | "f08" | "f18" => {
            Language::Fortran
        }
        "rs" => Language::Rust,
        _ => Language::C,
    }
}

/// How to remove `reason` from a nest of `function` that is written in `file`. `None` if the
/// language has no way.
pub fn suggest_fix(reason: &RejectReason, function: &Function, file: &str) -> Option<&'static str> {
    let language = detect_language(file);
    match (reason, language) {
        (RejectReason::Call(callee), _) => suggest_inlining(callee, function, language),
        (RejectReason::Errno(_), Language::C) => Some("compile with -fno-math-errno"),
        (RejectReason::StackAllocation, Language::C) => {
            Some("declare the variable-length array before the loops")
        }
        (RejectReason::ExcessPrecision, Language::C) => Some("compile with -msse2 -mfpmath=sse"),
        _ => None,
    }
}

fn suggest_inlining(callee: &str, caller: &Function, language: Language) -> Option<&'static str> {
    // Intrinsics and the languages' runtimes have no source that the user could change.
    if ["llvm.", "_Fortran", "__"].iter().any(|prefix| callee.starts_with(prefix)) {
        return None;
    }
    let is_defined = caller.module().get_function(callee)?.count_basic_blocks() > 0;
    match (language, is_defined) {
        (Language::C, true) => Some("mark it always_inline"),
        (Language::C, false) => {
            Some("define it in this file, or mark it __attribute__((const)) if it uses no memory")
        }
        (Language::Fortran, true) => Some("precede the call with !dir$ forceinline"),
        (Language::Fortran, false) => Some("define it in this file, so that it can be inlined"),
        (Language::Rust, _) => Some("if it is yours, mark it #[inline(always)]"),
    }
}
