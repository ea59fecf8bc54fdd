//! Compiles the C++ shim against the headers of the chosen LLVM.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::{env, fs, thread};

const SHIM: &str = "src/llvm/shim";
const WEAK_SYMBOLS: &str = "--weaken-symbol=_Z*4llvm*";

struct Llvm {
    flags: String,
    tools: PathBuf,
}

fn main() {
    let major = llvm_major();
    println!("cargo::rustc-env=LORY_LLVM_MAJOR={major}");
    println!("cargo::rerun-if-changed={SHIM}");
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    if env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor != "apple") {
        // The host keeps pointers to the plugin's options and passes, so it must stay loaded.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
    // Clippy links nothing.
    if env::var_os("CLIPPY_ARGS").is_some() {
        return;
    }

    let llvm = find_llvm(major).unwrap_or_else(|| {
        fail(&format!(
            "LLVM {major} was not found. On Debian or Ubuntu: sudo apt-get install g++ \
             llvm-{major}-dev clang-{major}. Elsewhere, set LLVM_CONFIG to its llvm-config."
        ))
    });
    let mut build = cc::Build::new();
    build.cpp(true).flag("-fno-rtti").flag("-fvisibility=hidden");
    build.define("NDEBUG", None).define("LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING", "1");
    for flag in llvm.flags.split_whitespace() {
        match flag.strip_prefix("-I") {
            Some(directory) => build.flag("-isystem").flag(directory),
            None => build.flag(flag),
        };
    }
    let objects = compile_changed(&build, &llvm);
    build.objects(objects).compile("lory_shim");
}

fn fail(message: &str) -> ! {
    eprintln!("error: {message}");
    exit(1)
}

fn llvm_major() -> u32 {
    let chosen = |major: &u32| env::var_os(format!("CARGO_FEATURE_LLVM{major}")).is_some();
    match (19..=22).filter(chosen).collect::<Vec<_>>()[..] {
        [major] => major,
        _ => fail("choose one LLVM, as in: cargo build --no-default-features --features llvm19"),
    }
}

/// The LLVM of the first `llvm-config` that has the right version and its headers.
fn find_llvm(major: u32) -> Option<Llvm> {
    let usual = [
        format!("llvm-config-{major}"),
        format!("/usr/lib/llvm-{major}/bin/llvm-config"),
        "llvm-config".to_owned(),
    ];
    env::var("LLVM_CONFIG").into_iter().chain(usual).find_map(|program| {
        let ask = |question| {
            String::from_utf8(Command::new(&program).arg(question).output().ok()?.stdout).ok()
        };
        let fits = ask("--version")?.starts_with(&format!("{major}."))
            && Path::new(ask("--includedir")?.trim()).join("llvm/Pass.h").exists();
        fits.then_some(Llvm { flags: ask("--cxxflags")?, tools: ask("--bindir")?.trim().into() })
    })
}

/// An object for each source. LLVM's headers are slow to compile, so objects are named by a hash
/// of their inputs and kept.
fn compile_changed(build: &cc::Build, llvm: &Llvm) -> Vec<PathBuf> {
    let entries = fs::read_dir(SHIM).expect("the shim's folder exists");
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.sort();
    let (sources, headers): (Vec<_>, Vec<_>) =
        files.iter().partition(|file| file.extension().is_some_and(|kind| kind == "cpp"));
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));

    let compile = |source: &PathBuf| {
        let mut hasher = DefaultHasher::new();
        WEAK_SYMBOLS.hash(&mut hasher);
        build.get_compiler().args().hash(&mut hasher);
        for file in headers.iter().chain([&source]) {
            fs::read(file).expect("the shim is readable").hash(&mut hasher);
        }
        let object = out.join(format!("{:016x}.o", hasher.finish()));
        if !object.exists() {
            let built = build.clone().file(source).compile_intermediates();
            weaken(llvm, &built[0], &object);
        }
        object
    };
    thread::scope(|scope| {
        let jobs: Vec<_> = sources.iter().map(|source| scope.spawn(|| compile(source))).collect();
        jobs.into_iter().map(|job| job.join().expect("the shim compiles")).collect()
    })
}

/// Another LLVM lacks some of the C++ symbols that the shim uses. With weak references the plugin
/// loads all the same, and can say which version it needs.
fn weaken(llvm: &Llvm, from: &Path, to: &Path) {
    let objcopy = llvm.tools.join("llvm-objcopy");
    let status =
        Command::new(&objcopy).args(["--wildcard", WEAK_SYMBOLS]).args([from, to]).status();
    if !status.is_ok_and(|status| status.success()) {
        fail(&format!("{} did not run", objcopy.display()));
    }
}
