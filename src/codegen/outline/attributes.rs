//! The attributes of generated functions and of their callers.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::values::{BasicValueEnum, CallSiteValue};

use crate::llvm;
use crate::llvm::Function;
use crate::target::Target;

/// What LLVM may have inferred, and a fast version may violate: it can map memory, start threads
/// and read back what the original only wrote.
const INFERRED_FUNCTION_ATTRIBUTES: &[&str] = &["memory", "nofree", "nosync"];
const INFERRED_PARAMETER_ATTRIBUTES: &[&str] = &["writeonly"];

/// LLVM's own attributes that describe the caller's signature, entry or exit, and not its code.
const NON_INHERITED_KINDS: &str = "alignstack allockind allocsize alwaysinline builtin \
    hybrid_patchable inlinehint jumptable naked noreturn presplitcoroutine returns_twice \
    sanitize_realtime sanitize_realtime_blocking speculatable";

/// Prefixes of the string attributes of that kind.
const NON_INHERITED_PREFIXES: &str = "alloc- cmse_ dontcall- instrument-function- interrupt \
    lory-versioned modular-format no_caller_saved_registers patchable-function signal thunk wasm-";

const VECTOR_WIDTH: &str = "min-legal-vector-width";
const FEATURES: &str = "target-features";

/// The attributes of `caller` that also hold for code that is generated from one of its regions.
pub fn inheritable(caller: &Function) -> impl Iterator<Item = Attribute> {
    let names = NON_INHERITED_KINDS.split(' ').chain(INFERRED_FUNCTION_ATTRIBUTES.iter().copied());
    let excluded_kinds: Vec<_> = names.map(Attribute::get_named_enum_kind_id).collect();
    caller.value().attributes(AttributeLoc::Function).into_iter().filter(move |attribute| {
        if attribute.is_string() {
            let name = attribute.get_string_kind_id().to_string_lossy();
            !NON_INHERITED_PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
        } else {
            attribute.is_enum() && !excluded_kinds.contains(&attribute.get_enum_kind_id())
        }
    })
}

pub fn inherit(generated: &Function, caller: &Function) {
    for attribute in inheritable(caller) {
        generated.value().add_attribute(AttributeLoc::Function, attribute);
    }
}

/// Drops the inferred attributes from `function`, its transitive callers and the calls to them.
pub fn drop_inferred(function: &Function) {
    for callee in function.find_transitive_callers() {
        let parameters = (0..callee.count_params())
            .map(|index| (AttributeLoc::Param(index), INFERRED_PARAMETER_ATTRIBUTES));
        let calls: Vec<_> = (llvm::using_instructions(callee).into_iter())
            .filter_map(|user| CallSiteValue::try_from(user).ok())
            .collect();
        for (location, names) in
            parameters.chain([(AttributeLoc::Function, INFERRED_FUNCTION_ATTRIBUTES)])
        {
            for kind in names.iter().copied().map(Attribute::get_named_enum_kind_id) {
                callee.remove_enum_attribute(location, kind);
                calls.iter().for_each(|call| call.remove_enum_attribute(location, kind));
            }
        }
    }
}

/// Has the back end compile `outlined` for `target`.
pub fn set_target(outlined: &Function, target: &Target) {
    if !target.added_features.is_empty() {
        let inherited = outlined.string_attribute(FEATURES).filter(|features| !features.is_empty());
        let features =
            inherited.as_deref().into_iter().chain(target.added_features.iter().copied());
        outlined.set_attribute(FEATURES, &features.collect::<Vec<_>>().join(","));
    }
    raise_vector_width(outlined, target.vector_bytes * 8);
    // The width also decides how vector arguments are passed, so their callers must agree.
    let is_scalar = |parameter: BasicValueEnum| {
        parameter.is_int_value() || parameter.is_float_value() || parameter.is_pointer_value()
    };
    if !outlined.value().get_param_iter().all(is_scalar) {
        for caller in outlined.find_transitive_callers() {
            copy_vector_width(outlined, &outlined.sibling(caller));
        }
    }
}

/// Where a CPU prefers narrow vectors, LLVM splits those that are wider than an attribute allows.
pub fn raise_vector_width(function: &Function, bits: u32) {
    if vector_width(function).is_some_and(|current| current < bits) {
        function.set_attribute(VECTOR_WIDTH, &bits.to_string());
    }
}

pub fn copy_vector_width(source: &Function, destination: &Function) {
    vector_width(source).inspect(|bits| raise_vector_width(destination, *bits));
}

fn vector_width(function: &Function) -> Option<u32> {
    function.string_attribute(VECTOR_WIDTH)?.parse().ok()
}
