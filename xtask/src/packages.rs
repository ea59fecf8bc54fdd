//! The system packages that each task needs, and their installation on Debian and Ubuntu.

use std::process::Command;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

pub const BUILD: &[&str] = &["g++", "llvm-22-dev", "clang-22"];
pub const FORTRAN: &[&str] = &["flang-22"];
pub const LLVM19: &[&str] = &["llvm-19-dev", "clang-19"];
pub const TEST: &[&str] = &[
    "python3",
    "python3-yaml",
    "python3-pygments",
    "git",
    "cmake",
    "make",
    "meson",
    "ccache",
    "pkg-config",
    "llvm-22-tools",
    "lld-22",
    "libclang-rt-22-dev",
    "libomp-22-dev",
];
pub const AARCH64: &[&str] = &["qemu-user", "gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross"];
pub const ARM: &[&str] = &["gcc-arm-linux-gnueabihf", "libc6-dev-armhf-cross"];
pub const X86_32: &[&str] = &["libc6-dev-i386"];
pub const VALGRIND: &[&str] = &["valgrind"];
pub const CSMITH: &[&str] = &["csmith", "libcsmith-dev"];
pub const OPENBLAS: &[&str] = &["libopenblas-serial-dev"];
pub const LINT: &[&str] = &["git", "clang-format-22", "shellcheck"];

/// Installs the missing packages of `groups`, saying which. Without dpkg it lists them all.
pub fn ensure(groups: &[&[&str]]) -> Result<()> {
    let required = groups.concat();
    let query = ["--show", "--showformat=${db:Status-Status} ${Package}\\n"];
    let Ok(listing) = Command::new("dpkg-query").args(query).args(&required).output() else {
        eprintln!("This needs your system's equivalent of Debian's {}", required.join(" "));
        return Ok(());
    };
    let missing = find_missing(&String::from_utf8_lossy(&listing.stdout), &required);
    if missing.is_empty() {
        return Ok(());
    }
    let names = missing.join(" ");
    eprintln!("Installing missing packages: {names}");
    install(&missing).with_context(|| {
        format!("could not install {names}; apt.llvm.org has LLVM for releases that lack it")
    })
}

fn find_missing<'a>(listing: &str, required: &[&'a str]) -> Vec<&'a str> {
    let installed: Vec<_> = listing.lines().filter_map(|l| l.strip_prefix("installed ")).collect();
    required.iter().copied().filter(|name| !installed.contains(name)).collect()
}

fn install(names: &[&str]) -> Result<()> {
    let sh = Shell::new()?;
    let as_root = if cmd!(sh, "id -u").read()? == "0" { "env" } else { "sudo" };
    let apt = ["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"];
    // One unreachable source fails the update, yet the packages may come from another.
    cmd!(sh, "{as_root} {apt...} update").ignore_status().run()?;
    cmd!(sh, "{as_root} {apt...} install --yes --no-install-recommends {names...}").run()?;
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn removed_and_unknown_packages_are_missing() {
        let listing = "installed clang-22\nconfig-files flang-22\nnot-installed lld-22\n";
        let missing = super::find_missing(listing, &["clang-22", "flang-22", "lld-22", "csmith"]);
        assert_eq!(missing, ["flang-22", "lld-22", "csmith"]);
    }
}
