//! Shares the compiled library between cargo's profiles and target folders, in the folder that
//! `LORY_ISL_CACHE` names.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use crate::Result;

/// As [`cc::Build::try_compile`].
pub fn compile(build: &cc::Build, name: &str) -> Result<()> {
    let Some(folder) = env::var_os("LORY_ISL_CACHE").map(PathBuf::from) else {
        return Ok(build.try_compile(name)?);
    };
    let out = env::var("OUT_DIR")?;
    let archive = Path::new(&out).join(format!("lib{name}.a"));
    let kept = folder.join(format!("{:016x}.a", fingerprint(build)?));
    if fs::copy(&kept, &archive).is_ok() {
        println!("cargo::rustc-link-search=native={out}\ncargo::rustc-link-lib=static={name}");
        return Ok(());
    }
    build.try_compile(name)?;
    // Another build must never see half a file.
    let partial = kept.with_extension(process::id().to_string());
    fs::create_dir_all(&folder)?;
    fs::copy(&archive, &partial)?;
    Ok(fs::rename(partial, kept)?)
}

/// isl's own sources are fixed by the version in their path.
fn fingerprint(build: &cc::Build) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    let compiler = build.try_get_compiler()?;
    (env::var("TARGET")?, compiler.path(), compiler.args()).hash(&mut hasher);
    build.get_files().for_each(|file| file.hash(&mut hasher));
    hash_contents(Path::new("c"), &mut hasher)?;
    Ok(hasher.finish())
}

fn hash_contents(path: &Path, hasher: &mut DefaultHasher) -> Result<()> {
    if path.is_file() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut entries: Vec<_> = path.read_dir()?.flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries.iter().try_for_each(|entry| hash_contents(entry, hasher))
}
