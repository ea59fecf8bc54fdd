//! `cargo xtask dist`: an installation as a tarball and as a Debian package.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::{Plugins, Product, install};
use crate::workspace;

#[derive(clap::Args)]
pub struct Options {
    /// Where the packages go [default: target/dist].
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    plugins: Plugins,
}

pub fn run(options: &Options) -> Result<()> {
    let (plugins, product) = (options.plugins.build()?, Product::read()?);
    let sh = Shell::new()?;
    let out = sh.create_dir(options.out.clone().unwrap_or(workspace::target_dir().join("dist")))?;
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();
    let version = &product.package.version;

    let name = format!("lory-{version}-{}-linux", std::env::consts::ARCH);
    let tarball = out.join(format!("{name}.tar.gz"));
    install(&product, &plugins, &scratch.join(&name))?;
    cmd!(sh, "tar --sort=name --owner=0 --group=0 -C {scratch} -czf {tarball} {name}").run()?;

    let Ok(architecture) = cmd!(sh, "dpkg --print-architecture").read() else {
        eprintln!("Leaving out the Debian package: this system has no dpkg");
        return Ok(());
    };
    // The plugin needs no newer C library than the one that it was built with.
    let libc = cmd!(sh, "getconf GNU_LIBC_VERSION").read()?.replace("glibc ", "");
    let hosts: Vec<_> = plugins.iter().rev().map(|(major, _)| format!("clang-{major}")).collect();
    let control = format!(
        "Package: lory\nVersion: {version}\nArchitecture: {architecture}\n\
         Maintainer: The Lory project\nSection: devel\nPriority: optional\n\
         Depends: libc6 (>= {libc}), libgcc-s1, libstdc++6\nRecommends: {}\nDescription: {}\n",
        hosts.join(" | "),
        product.description(),
    );
    let tree = sh.create_dir(scratch.join("deb"))?;
    sh.write_file(tree.join("DEBIAN/control"), control)?;
    std::fs::rename(scratch.join(name), tree.join("usr"))?;
    cmd!(sh, "dpkg-deb --root-owner-group --build {tree} {out}").run()?;
    Ok(())
}
