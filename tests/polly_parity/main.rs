//! Compares the models and the forwarding of the named passes with those of the Polly in `opt-19`.
//!
//! The manual's table of differences names the inputs on which the two are meant to differ.

mod compare;
mod report;
mod scev;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const MANUAL: &str = include_str!("../../docs/polly-passes.md");

#[test]
fn the_lit_tests_agree_with_polly() {
    let files =
        [files_in("test/polly/optree", &["ll"]), files_in("test/polly/scops", &["ll"])].concat();
    if has_tool("opt-19") {
        let agreeing = check(&files, true);
        assert!(agreeing >= 60, "only {agreeing} nests agree");
    }
}

#[test]
fn the_kernels_agree_with_polly() {
    if !has_tool("opt-19") || !has_tool("clang-19") {
        return;
    }
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let to_ir = |source: &PathBuf| {
        let ir = directory.join(source.file_name().unwrap()).with_extension("ll");
        let flags =
            ["-O1", "-fno-discard-value-names", "-fno-math-errno", "-DNDEBUG", "-S", "-emit-llvm"];
        let standard = if source.extension().unwrap() == "c" { "-std=gnu17" } else { "-std=c++20" };
        output_of(
            Command::new("clang-19").args(flags).arg(standard).arg(source).arg("-o").arg(&ir),
        );
        // Each side numbers unnamed values in its own order.
        let naming = ["-passes=instnamer", "-S", "-o"];
        output_of(Command::new("opt-19").args(naming).args([&ir, &ir]));
        ir
    };
    let agreeing = check(
        &files_in("bench/kernels", &["c", "cpp"]).iter().map(to_ir).collect::<Vec<_>>(),
        false,
    );
    assert!(agreeing >= 8, "only {agreeing} nests agree");
}

/// Cargo does not build a `cdylib` for its package's tests.
fn build_plugin() -> PathBuf {
    output_of(Command::new(env!("CARGO")).args(["build", "-p", "lory"]).current_dir(ROOT));
    Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("debug").join("liblory.so")
}

fn has_tool(name: &str) -> bool {
    let found = Command::new(name).arg("--version").output().is_ok();
    if !found {
        eprintln!("skipped: {name} is not installed");
    }
    found
}

fn files_in(directory: &str, extensions: &[&str]) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(Path::new(ROOT).join(directory)).unwrap();
    let is_selected = |path: &PathBuf| {
        extensions.iter().any(|extension| path.extension() == Some(extension.as_ref()))
    };
    entries
        .map(|entry| entry.unwrap().path())
        .filter(is_selected)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

/// The nests that one `opt` finds in a file, with the options of its first `RUN` line.
fn nests(opt: &[&str], file: &Path, text: &str) -> Vec<report::Nest> {
    let run = text.lines().find(|line| line.contains("RUN:")).unwrap_or_default();
    let mut options: Vec<_> = run.split(' ').filter(|word| word.starts_with("-polly")).collect();
    options.push("-polly-only-func=kernel");
    let [models, forwardings] =
        ["print<polly-function-scops>", "scop(print<polly-optree>)"].map(|passes| {
            let mut command = Command::new(opt[0]);
            command
                .args(&opt[1..])
                .args(["-polly-process-unprofitable", "-polly-use-llvm-names"])
                .args(&options);
            output_of(command.arg(format!("-passes={passes}")).arg("-disable-output").arg(file))
        });
    report::parse(&models, &forwardings)
}

/// Returns how many nests agree. If `needs_match`, each file must have a nest that both find.
fn check(files: &[PathBuf], needs_match: bool) -> usize {
    let load = format!("-load-pass-plugin={}", build_plugin().display());
    let (mut agreeing, mut failures) = (0, Vec::new());
    for file in files {
        let text = std::fs::read_to_string(file).unwrap();
        let (ours, theirs) =
            (nests(&["opt-22", &load], file, &text), nests(&["opt-19"], file, &text));
        let (mut compared, mut differences) = (0, Vec::new());
        for nest in &ours {
            let Some(other) = theirs.iter().find(|other| other.region_id == nest.region_id) else {
                continue;
            };
            let Some(found) = compare::differences(nest, other, &text).unwrap() else { continue };
            compared += 1;
            agreeing += usize::from(found.is_empty());
            differences.extend(
                found
                    .into_iter()
                    .map(|difference| format!("  {}: {difference}", nest.region_id[1])),
            );
        }
        println!("{}: compared {compared} of Polly's {} nests", file.display(), theirs.len());
        if needs_match && compared == 0 {
            differences.push("  no nest in common".into());
        }
        let name = file.file_stem().unwrap().to_str().unwrap();
        match (MANUAL.contains(&format!("`{name}.ll`")), differences.is_empty()) {
            (true, true) => failures.push(format!("{name} no longer differs")),
            (false, false) => failures.push(format!("{name}:\n{}", differences.join("\n"))),
            _ => {}
        }
    }
    assert!(failures.is_empty(), "{agreeing} nests agree, but\n{}", failures.join("\n"));
    agreeing
}
