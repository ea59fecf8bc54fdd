//! The output of reference builds, cached in `target/reference-output`.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::Result;

use crate::compare::Run;
use crate::compile::Build;
use crate::{host, process, workspace};

/// Returns the stdout of `build` for `arguments`. Builds and runs it only on a cache miss.
pub fn get_output(build: &Build, arguments: &[String]) -> Result<String> {
    let directory = workspace::target_dir().join("reference-output");
    let key = compute_cache_key(build, arguments)?;
    let path = directory.join(format!("{}-{key:016x}", build.source.name()));
    if let Ok(output) = fs::read_to_string(&path) {
        return Ok(output);
    }
    let output = Run::execute(build, arguments)?.stdout;
    // The entry appears by a rename, so that an interrupted run leaves no partial output.
    fs::create_dir_all(&directory)?;
    let mut file = tempfile::NamedTempFile::new_in(&directory)?;
    file.write_all(output.as_bytes())?;
    file.persist(path)?;
    Ok(output)
}

/// Hashes the command, the compiler's version, the source files, `arguments`, and the processor,
/// which determines `-march=native`.
fn compute_cache_key(build: &Build, arguments: &[String]) -> Result<u64> {
    let command = build.command(Path::new("output/program"));
    let mut sources = BTreeMap::new();
    read_with_includes(&build.source.path, &mut sources)?;
    let version = get_compiler_version(command.get_program())?;
    let mut hasher = DefaultHasher::new();
    (process::show(&command), version, sources, arguments, host::get_processor_name())
        .hash(&mut hasher);
    Ok(hasher.finish())
}

/// Adds `path` and, transitively, each file that it names in quotes to `sources`. That covers
/// `#include "a.h"`, Fortran's `include 'a.f90'` and Rust's `#[path = "a.rs"]`.
fn read_with_includes(path: &Path, sources: &mut BTreeMap<PathBuf, String>) -> Result<()> {
    let Entry::Vacant(entry) = sources.entry(path.canonicalize()?) else { return Ok(()) };
    let text = entry.insert(fs::read_to_string(path)?).clone();
    for name in text.lines().filter_map(|line| line.split(['"', '\'']).nth(1)) {
        let included = path.with_file_name(name);
        if Path::new(name).is_relative() && included.is_file() {
            read_with_includes(&included, sources)?;
        }
    }
    Ok(())
}

fn get_compiler_version(compiler: &OsStr) -> Result<String> {
    static VERSIONS: Mutex<BTreeMap<OsString, String>> = Mutex::new(BTreeMap::new());
    let mut versions = VERSIONS.lock().expect("no thread panics while it holds the lock");
    Ok(match versions.entry(compiler.to_owned()) {
        Entry::Occupied(entry) => entry.get().clone(),
        Entry::Vacant(entry) => {
            entry.insert(process::run(Command::new(compiler).arg("--version"))?.stdout).clone()
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::{Machine, Optimizer, Source, strings};

    #[test]
    fn cache_key_depends_on_nested_includes_flags_and_arguments() {
        let directory = tempfile::tempdir().unwrap();
        let write_file = |name, text| fs::write(directory.path().join(name), text).unwrap();
        write_file("main.c", "#include \"outer.h\"\n");
        write_file("outer.h", "#include \"inner.h\"\n#include \"outer.h\"\n");
        write_file("inner.h", "int a;\n");
        let source = &Source::new(&directory.path().join("main.c")).unwrap();
        let compute_key = |flags: &[&str], arguments: &[&str]| {
            let (machine, optimizer) = (Machine::Baseline, Optimizer::None);
            let build = Build { source, machine, optimizer, flags: &strings(flags) };
            compute_cache_key(&build, &strings(arguments)).unwrap()
        };
        let key = compute_key(&[], &[]);
        assert_eq!(key, compute_key(&[], &[]));
        assert_ne!(key, compute_key(&["-DA"], &[]));
        assert_ne!(key, compute_key(&[], &["small"]));
        write_file("inner.h", "int b;\n");
        assert_ne!(key, compute_key(&[], &[]));
    }
}
