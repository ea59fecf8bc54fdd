//! The isl object types that are bound.

use crate::header::Function;

/// Each of these is bound, and so is its list type if isl has one.
const OBJECTS: &str = "aff basic_map basic_set constraint fixed_box id local_space map mat multi_aff multi_id \
    multi_pw_aff multi_union_pw_aff multi_val point pw_aff pw_multi_aff schedule schedule_constraints \
    schedule_node set space stride_info union_access_info union_flow union_map union_pw_aff \
    union_pw_multi_aff union_set val vec";

/// The Rust name of a bound type: `BasicSetList` for `isl_basic_set_list`.
pub fn rust_name(c_name: &str) -> Option<String> {
    let name = c_name.strip_prefix("isl_")?;
    let element = name.strip_suffix("_list").unwrap_or(name);
    if !OBJECTS.split_whitespace().any(|object| object == element) {
        return None;
    }
    let name = if name == "vec" { "vector" } else { name };
    Some(name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect())
}

/// Splits `isl_set_list_size` into the type `SetList` and the method `size`.
pub fn split_function_name(c_name: &str) -> Option<(String, &str)> {
    if let Some(method) = c_name.strip_prefix("isl_options_") {
        return Some(("Options".into(), method));
    }
    c_name
        .rmatch_indices('_')
        .find_map(|(at, _)| Some((rust_name(&c_name[..at])?, &c_name[at + 1..])))
}

/// One use of the `object!` macro per type.
pub fn declare(functions: &[Function]) -> String {
    let declare_one = |function: &Function| {
        let c_name = function.head.name.strip_suffix("_copy")?;
        let name = rust_name(c_name)?;
        let print = c_name.replacen("isl_", "isl_printer_print_", 1);
        let print =
            if functions.iter().any(|other| other.head.name == print) { &print } else { "" };
        Some(format!("object!({name}, {c_name}_copy, {c_name}_free, {print});\n"))
    };
    functions.iter().filter_map(declare_one).collect()
}
