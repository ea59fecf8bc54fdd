//! Compiles isl and generates its Rust API.

mod cache;
mod header;
mod objects;
mod wrapper;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The integer back end: imath, with a fast path for small values.
const INTEGER_SOURCES: [&str; 6] = [
    "isl_imath.c",
    "isl_int_sioimath.c",
    "isl_val_sioimath.c",
    "imath_wrap/gmp_compat.c",
    "imath_wrap/imath.c",
    "imath_wrap/imrat.c",
];

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=c");
    let isl = find_isl()?;

    let headers = String::from_utf8(compiler(&isl).file("c/api.c").try_expand()?)?;
    let functions = header::functions(&headers);
    let wrappers: String = functions.iter().filter_map(wrapper::generate).collect();
    let api = Path::new(&env::var("OUT_DIR")?).join("api.rs");
    fs::write(api, objects::declare(&functions) + &wrappers)?;

    // Clippy links nothing.
    if env::var_os("CLIPPY_ARGS").is_some() {
        return Ok(());
    }
    let mut build = compiler(&isl);
    build.files(library_sources(&isl)?).files(["c/operations.c", "c/map_simplify.c"]);
    cache::compile(&build, "lory_isl")
}

fn find_isl() -> Result<PathBuf> {
    let metadata = cargo_metadata::MetadataCommand::new().exec()?;
    let mut packages = metadata.packages.iter();
    let carrier =
        packages.find(|package| package.name == "isl-rs").ok_or("cargo lists no isl-rs package")?;
    Ok(carrier.manifest_path.with_file_name("isl").into())
}

/// The same flags in every cargo profile. Symbols are hidden because libLLVM may export another isl.
fn compiler(isl: &Path) -> cc::Build {
    let mut build = cc::Build::new();
    build.include("c").includes([isl, &isl.join("include"), &isl.join("imath_wrap")]);
    build.opt_level(2).debug(false).warnings(false).flag("-fvisibility=hidden");
    build
}

fn library_sources(isl: &Path) -> Result<Vec<PathBuf>> {
    let makefile = fs::read_to_string(isl.join("Makefile.am"))?.replace("\\\n", " ");
    let listed = makefile.lines().find_map(|line| line.strip_prefix("libisl_la_SOURCES ="));
    let listed = listed.ok_or("isl's Makefile.am does not list the library's sources")?;
    let sources = listed
        .split_whitespace()
        .filter(|name| name.ends_with(".c") && *name != "isl_map_simplify.c");
    Ok(sources.chain(INTEGER_SOURCES).map(|name| isl.join(name)).collect())
}
