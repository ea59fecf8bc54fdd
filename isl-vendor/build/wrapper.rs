//! Writes the safe method for one isl function.
//!
//! A wrapper converts its arguments, fails early if one is unusable (dropping those it owns),
//! calls isl, and converts the result with `FromIsl`.

use crate::header::{Declaration, Function};
use crate::objects;

/// Functions that the object types and the context call themselves, or that must not be called.
const HIDDEN: [&str; 5] = ["copy", "free", "cow", "to_str", "set_on_error"];
const KEYWORDS: [&str; 9] = ["box", "fn", "in", "loop", "match", "mod", "move", "ref", "type"];
/// The names that isl gives to an `int` which is a position or a count.
const INDEX_NAMES: [&str; 8] = ["col", "generation", "index", "n", "pos", "pos1", "pos2", "row"];

struct Argument {
    /// As the wrapper declares it. Empty for the implicit context.
    parameter: String,
    /// Statements that convert it, or return a failure.
    prepare: String,
    c_type: &'static str,
    passed: String,
}

/// `None` if the function is hidden or uses a type that is not bound, such as an out-pointer.
pub fn generate(function: &Function) -> Option<String> {
    let c_name = &function.head.name;
    let (owner, method) = objects::split_function_name(c_name)?;
    if HIDDEN.contains(&method) {
        return None;
    }
    let (result, c_result) = result_types(&function.head)?;
    let arguments = function.parameters.iter().enumerate().map(|(position, parameter)| {
        let is_receiver = position == 0 && object_type(parameter).as_ref() == Some(&owner);
        argument(parameter, is_receiver)
    });
    let arguments: Vec<_> = arguments.collect::<Option<_>>()?;
    let join = |part: fn(&Argument) -> String, separator| {
        arguments
            .iter()
            .map(part)
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join(separator)
    };
    Some(format!(
        "impl {owner} {{
    /// `{c_name}`
    #[inline]
    pub fn {method}({parameters}) -> {result} {{
        unsafe extern \"C\" {{ fn {c_name}({c_parameters}) -> {c_result}; }}
        {prepare}
        unsafe {{ FromIsl::from_isl({c_name}({passed})) }}
    }}
}}\n",
        method = identifier(method),
        parameters = join(|argument| argument.parameter.clone(), ", "),
        c_parameters = join(|argument| format!("_: {}", argument.c_type), ", "),
        prepare = join(|argument| argument.prepare.clone(), "\n        "),
        passed = join(|argument| argument.passed.clone(), ", "),
    ))
}

fn identifier(name: &str) -> String {
    let name = name.strip_prefix('2').map_or(name.to_owned(), |rest| format!("two_{rest}"));
    if KEYWORDS.contains(&name.as_str()) { name + "_" } else { name }
}

fn object_type(declaration: &Declaration) -> Option<String> {
    objects::rust_name(declaration.c_type.strip_suffix(" *")?)
}

/// The result's type in Rust and in C.
fn result_types(head: &Declaration) -> Option<(String, &'static str)> {
    if let Some(object) = object_type(head) {
        return head.owned.then_some((object, "Raw"));
    }
    let (rust, c) = match head.c_type.as_str() {
        "isl_bool" => ("Result<bool>", "c_int"),
        "isl_size" => ("Result<usize>", "c_int"),
        "isl_stat" => ("Result<()>", "c_int"),
        "enum isl_schedule_node_type" => ("Result<ScheduleNodeType>", "c_int"),
        "const char *" => ("Option<String>", "*const c_char"),
        "int" if head.name.contains("_find_dim_") => ("Option<usize>", "c_int"),
        "int" => ("i32", "c_int"),
        "long" => ("i64", "c_long"),
        "uint32_t" => ("u32", "u32"),
        "double" => ("f64", "f64"),
        _ => return None,
    };
    Some((rust.into(), c))
}

fn argument(declaration: &Declaration, is_receiver: bool) -> Option<Argument> {
    let name = if is_receiver { "self".into() } else { identifier(&declaration.name) };
    if let Some(object) = object_type(declaration) {
        return Some(object_argument(&name, &object, declaration.owned));
    }
    let plain = |rust_type: &str, c_type| Argument {
        parameter: format!("{name}: {rust_type}"),
        prepare: String::new(),
        c_type,
        passed: name.clone(),
    };
    let converted = |function: &str| {
        format!("let Some({name}) = {function}({name}) else {{ return Failure::failure() }};")
    };
    let index = || Argument { prepare: converted("c_index"), ..plain("usize", "c_int") };
    Some(match declaration.c_type.as_str() {
        "isl_ctx *" => Argument {
            parameter: String::new(),
            passed: "context::raw()".into(),
            ..plain("", "Raw")
        },
        "const char *" => Argument {
            prepare: converted("c_string"),
            passed: format!("{name}.as_ptr()"),
            ..plain("&str", "*const c_char")
        },
        "unsigned" | "unsigned int" => index(),
        "int" if INDEX_NAMES.contains(&name.as_str()) => index(),
        "int" => plain("i32", "c_int"),
        "long" => plain("i64", "c_long"),
        "unsigned long" => plain("u64", "c_ulong"),
        "enum isl_dim_type" => plain("DimType", "DimType"),
        _ => return None,
    })
}

fn object_argument(name: &str, object: &str, owned: bool) -> Argument {
    let (parameter, convert) = match (name, owned) {
        ("self", true) => ("self".into(), String::new()),
        ("self", false) => ("&self".into(), String::new()),
        (_, true) => (
            format!("{name}: impl Into<{object}>"),
            format!("let {name}: {object} = {name}.into(); "),
        ),
        (_, false) => (format!("{name}: &{object}"), String::new()),
    };
    Argument {
        parameter,
        prepare: format!("{convert}if {name}.is_null() {{ return Failure::failure(); }}"),
        c_type: "Raw",
        passed: if owned { format!("{name}.release()") } else { format!("{name}.0") },
    }
}
