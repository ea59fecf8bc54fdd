//! Where things are in the checkout, and how the plugin is built.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::packages;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a directory of the workspace")
}

pub fn target_dir() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// A shell whose working directory is the root of the checkout.
pub fn shell() -> Result<Shell> {
    let shell = Shell::new()?;
    shell.change_dir(root());
    Ok(shell)
}

/// Which build of the plugin a task uses.
#[derive(clap::Args, Default)]
pub struct PluginChoice {
    /// Use the dev-profile plugin, which builds quickly and runs slowly.
    #[arg(long)]
    dev: bool,
    /// Use this plugin for LLVM 22 instead of building one.
    #[arg(long, value_name = "FILE", conflicts_with = "dev")]
    plugin: Option<PathBuf>,
}

impl PluginChoice {
    pub fn is_release(&self) -> bool {
        !self.dev && self.plugin.is_none()
    }

    /// Builds the plugin for LLVM 22 and returns its path.
    pub fn build(&self) -> Result<PathBuf> {
        if let Some(path) = &self.plugin {
            return path.canonicalize().with_context(|| format!("no plugin at {}", path.display()));
        }
        packages::ensure(&[packages::BUILD])?;
        self.cargo_build(&target_dir(), &[])
    }

    /// Builds the plugin for an older LLVM in a directory of its own, since all have one file name.
    pub fn build_for_older(&self, major: u32) -> Result<PathBuf> {
        packages::ensure(&[packages::BUILD, if major == 19 { packages::LLVM19 } else { &[] }])?;
        let features = ["--no-default-features", &format!("--features=llvm{major}")];
        self.cargo_build(&target_dir().join(format!("llvm{major}")), &features)
    }

    fn cargo_build(&self, target: &Path, features: &[&str]) -> Result<PathBuf> {
        let (profile, directory) = if self.dev { ("dev", "debug") } else { ("release", "release") };
        let sh = shell()?;
        cmd!(sh, "cargo build -p lory --profile={profile} --target-dir={target} {features...}")
            .run()?;
        Ok(target.join(directory).join("liblory.so"))
    }
}
