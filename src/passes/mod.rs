//! The passes that a pipeline can name.

mod align;
pub mod control;
pub mod lory;

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use crate::codegen::outline;
use crate::llvm;
use crate::llvm::{ExtensionPoint, Function, Level, Pass, Registry};
use crate::options::Options;
use crate::polly_compat::{self, region_simplify};

pub const REGISTRY: Registry = Registry { parse, default_pass, clean_up: outline::clean_up };

const ANNOTATIONS: &str = "lory-annotations";

fn default_pass(point: ExtensionPoint, speed_level: u32, size_level: u32) -> Option<Pass> {
    // A mistake in the options is an error at every level.
    configure(Options::default(), "");
    let name = match point {
        ExtensionPoint::PipelineStart => ANNOTATIONS,
        ExtensionPoint::OptimizerEarly => "lory",
        ExtensionPoint::OptimizerLast => align::NAME,
    };
    (speed_level >= 2 && size_level == 0).then(|| parse(name, Level::Module))?
}

fn parse(text: &str, level: Level) -> Option<Pass> {
    let run: Box<dyn Fn(&Function) -> bool> = match text {
        ANNOTATIONS => Box::new(control::preserve_request),
        align::NAME => Box::new(align::run),
        "region-simplify" | "polly-region-simplify" if level == Level::Function => {
            Box::new(|function| !region_simplify::simplify(function).is_empty())
        }
        "print<region-simplify>" if level == Level::Function => Box::new(|function| {
            let changes = region_simplify::simplify(function);
            llvm::print(&changes.concat());
            !changes.is_empty()
        }),
        _ if level == Level::Function
            && let Some(steps) = polly_compat::pass_names::parse(text) =>
        {
            let steps = steps.unwrap_or_else(|error| llvm::exit_with_error(&error));
            let options = configure(Options::for_named_passes(), "");
            Box::new(move |function| polly_compat::run(function, &steps, &options))
        }
        _ => {
            let mut options = configure(Options::default(), parse_parameters(text, "lory")?);
            // Only an outlined version can have other target features than its caller.
            options.cpu_dispatch &= level == Level::Module;
            Box::new(move |function| lory::run(function, &options, level))
        }
    };
    Some(Pass { text: text.to_owned(), run })
}

/// The text between the angle brackets, if `text` names this pass.
fn parse_parameters<'a>(text: &'a str, pass: &str) -> Option<&'a str> {
    match text.strip_prefix(pass)? {
        "" => Some(""),
        rest => rest.strip_prefix('<')?.strip_suffix('>'),
    }
}

/// The defaults with the user's settings. A mistake in those ends the compilation.
fn configure(mut options: Options, parameters: &str) -> Options {
    static WARNED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let warnings = options.configure(parameters).unwrap_or_else(|e| llvm::exit_with_error(&e));
    for warning in warnings {
        if WARNED.lock().unwrap_or_else(PoisonError::into_inner).insert(warning.clone()) {
            llvm::print_to_stderr(&format!("lory: warning: {warning}\n"));
        }
    }
    options
}
