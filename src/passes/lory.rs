//! The pass `lory`: selects functions, and runs the driver on them.

use inkwell::values::InstructionOpcode;

use super::control;
use super::control::Request;
use crate::codegen::outline;
use crate::driver;
use crate::llvm::{Function, Level};
use crate::options::Options;

/// Attributes of functions that must stay as they are.
const EXEMPT: [&str; 5] = ["optnone", "optsize", "minsize", "strictfp", outline::MARK];

/// Returns whether the IR changed.
pub fn run(function: &Function, options: &Options, level: Level) -> bool {
    let request = control::find_request(function);
    let is_enabled = match request {
        Some(request) => request == Request::Force,
        None => options.enabled && options.selects(&function.name()),
    };
    if !is_enabled || function.value().count_basic_blocks() < 2 || is_exempt(function) {
        return false;
    }
    let forced = request.map(|_| Options {
        force: true,
        only_functions: Vec::new(),
        ignored_functions: Vec::new(),
        ..options.clone()
    });
    let options = forced.as_ref().unwrap_or(options);
    driver::optimize(function, options, level)
}

/// Whether `function` must stay as it is, by its attributes, its target or the user's annotation.
pub fn is_exempt(function: &Function) -> bool {
    EXEMPT.iter().any(|name| function.has_attribute(name))
        || control::find_request(function).is_some_and(|request| request != Request::Force)
        || function.runs_on_gpu()
        || has_funclets(function)
}

/// In Windows' exception handlers, a call that does not name its handler is deleted.
fn has_funclets(function: &Function) -> bool {
    let mut instructions =
        function.value().get_basic_block_iter().flat_map(|block| block.get_instructions());
    function.value().has_personality_function()
        && instructions.any(|instruction| {
            matches!(
                instruction.get_opcode(),
                InstructionOpcode::CatchPad | InstructionOpcode::CleanupPad
            )
        })
}
