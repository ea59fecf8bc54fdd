//! The support functions that generated code calls. A module gets a copy of those
//! that it needs, so there is nothing to link.

use inkwell::attributes::AttributeLoc;
use inkwell::llvm_sys::LLVMCallConv::LLVMCCallConv;
use inkwell::module::Linkage;
use inkwell::types::FunctionType;
use inkwell::values::FunctionValue;

use super::outline::attributes;
use crate::llvm::Function;

pub const ACQUIRE_WORKSPACE: &str = "__lory_acquire_workspace";
pub const RELEASE_WORKSPACE: &str = "__lory_release_workspace";
pub const IS_FORKED_CHILD: &str = "__lory_is_forked_child";
const HAS_AVX2: &str = "__lory_has_avx2";

/// Declares the support function `name`, unless the module has it.
pub fn declare<'ir>(
    function: &Function<'ir>,
    name: &str,
    ty: FunctionType<'ir>,
) -> FunctionValue<'ir> {
    let module = function.module();
    match module.get_function(name) {
        Some(existing) if existing.get_linkage() != Linkage::Internal => return existing,
        // LTO has internalized an earlier copy, and may have specialized it for its callers.
        Some(existing) => existing.as_global_value().set_name(&format!("{name}.lto")),
        None => {}
    }
    module.add_function(name, ty, None)
}

/// Declares the `i32()` function that returns whether AVX2 is usable. The module's private copy is
/// reused unless LLVM has changed its signature.
pub fn declare_avx2_query<'ir>(function: &Function<'ir>) -> FunctionValue<'ir> {
    let ty = function.context().i32_type().fn_type(&[], false);
    let is_unchanged = |existing: &FunctionValue<'ir>| {
        existing.get_type() == ty && existing.get_call_conventions() == LLVMCCallConv as u32
    };
    let existing = function.module().get_function(HAS_AVX2).filter(is_unchanged);
    existing.unwrap_or_else(|| declare(function, HAS_AVX2, ty))
}

/// Defines the support functions that the module of `caller` only declares.
pub fn link_definitions(caller: &Function) {
    let is_declared = |name| {
        caller.module().get_function(name).is_some_and(|callee| callee.count_basic_blocks() == 0)
    };
    if is_declared(ACQUIRE_WORKSPACE) || is_declared(RELEASE_WORKSPACE) {
        instantiate_workspace(caller).inspect(|ir| link_file(caller, ir));
    }
    if is_declared(IS_FORKED_CHILD) {
        link_file(caller, include_str!("fork.ll"));
        let constructor = caller.module().get_function("__lory_record_pid");
        caller.sibling(constructor.expect("fork.ll defines it")).run_at_start();
    }
    if is_declared(HAS_AVX2) {
        link_file(caller, include_str!("cpu_features.ll"));
    }
}

/// `workspace.ll` for the target of `caller`, if that has `mmap`.
fn instantiate_workspace(caller: &Function) -> Option<String> {
    let bits = caller.index_bits();
    // On 32-bit targets `off_t` has 32 or 64 bits, and may be aligned. Three words cover each case.
    let offset_words = if bits == 64 { 1 } else { 3 };
    let substitutions = [
        ("{size}", format!("i{bits}")),
        ("{pointer_bytes}", (bits / 8).to_string()),
        ("{offset_types}", vec![format!("i{bits}"); offset_words].join(", ")),
        ("{offset_zeros}", vec![format!("i{bits} 0"); offset_words].join(", ")),
        ("{errno_locator}", caller.errno_locator()?.to_owned()),
        ("{map_flags}", caller.anonymous_map_flags()?.to_string()),
    ];
    let template = include_str!("workspace.ll").to_owned();
    Some(substitutions.iter().fold(template, |ir, (name, value)| ir.replace(name, value)))
}

/// The definitions take the string attributes of `caller`, which select the ABI and the hardening.
fn link_file(caller: &Function, ir: &str) {
    caller.link_ir(ir);
    let definitions = ir.lines().filter(|line| line.starts_with("define"));
    let names = definitions.filter_map(|line| line.split(['@', '(']).nth(1));
    for definition in names.filter_map(|name| caller.module().get_function(name)) {
        for attribute in attributes::inheritable(caller).filter(|attribute| attribute.is_string()) {
            definition.add_attribute(AttributeLoc::Function, attribute);
        }
        // The linker picks one copy for all callers, whichever CPU each was compiled for.
        let baseline_cpu = match &*caller.architecture() {
            "x86_64" => "x86-64",
            "aarch64" => "generic",
            "i686" => "i686",
            _ => continue,
        };
        let definition = caller.sibling(definition);
        definition.set_attribute("target-cpu", baseline_cpu);
        definition.set_attribute("target-features", &reserved_registers(caller));
    }
}

/// The target features of `caller` that reserve a register, as `-ffixed-x18` does.
fn reserved_registers(caller: &Function) -> String {
    let features = caller.string_attribute("target-features").unwrap_or_default();
    let reserving = features.split(',').filter(|feature| feature.starts_with("+reserve-"));
    reserving.collect::<Vec<_>>().join(",")
}
