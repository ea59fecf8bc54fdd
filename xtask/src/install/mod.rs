//! `cargo xtask install`: the plugins, and the files through which build systems find them.
//! Every path in them is relative, so an installation can be moved.

pub mod dist;
mod notices;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::workspace::{self, PluginChoice};

/// The length of a build id, which is a prefix of the plugin's SHA-256 digest in hexadecimal.
const BUILD_ID_DIGITS: usize = 16;

#[derive(clap::Args)]
pub struct Options {
    /// The directory to install under.
    #[arg(long, value_name = "DIR", default_value = "/usr/local")]
    prefix: PathBuf,
    #[command(flatten)]
    plugins: Plugins,
}

/// Which plugins to install.
#[derive(clap::Args)]
pub struct Plugins {
    /// Build the plugin for this LLVM; may be repeated.
    #[arg(long, value_name = "MAJOR", default_value = "22", value_parser = clap::value_parser!(u32).range(19..=22))]
    llvm: Vec<u32>,
    /// Take this plugin instead of building any; may be repeated.
    #[arg(long, value_name = "MAJOR=FILE", value_parser = parse_prebuilt, conflicts_with = "llvm")]
    prebuilt: Vec<(u32, PathBuf)>,
}

fn parse_prebuilt(text: &str) -> Result<(u32, PathBuf)> {
    let (major, file) = text.split_once('=').context("expected MAJOR=FILE")?;
    Ok((major.parse()?, file.into()))
}

impl Plugins {
    /// Each LLVM major with its plugin, oldest first.
    fn build(&self) -> Result<Vec<(u32, PathBuf)>> {
        let release = PluginChoice::default();
        let mut plugins = self.prebuilt.clone();
        for &major in self.llvm.iter().filter(|_| self.prebuilt.is_empty()) {
            let file = if major == 22 { release.build() } else { release.build_for_older(major) };
            plugins.push((major, file?));
        }
        plugins.sort();
        Ok(plugins)
    }
}

/// The plugin's package, as cargo sees it.
struct Product {
    metadata: cargo_metadata::Metadata,
    package: cargo_metadata::Package,
}

impl Product {
    fn read() -> Result<Self> {
        let metadata =
            cargo_metadata::MetadataCommand::new().current_dir(workspace::root()).exec()?;
        let package = metadata.root_package().context("the workspace has no root")?.clone();
        Ok(Self { metadata, package })
    }

    fn description(&self) -> &str {
        self.package.description.as_deref().unwrap_or_default()
    }
}

pub fn run(options: &Options) -> Result<()> {
    let plugins = options.plugins.build()?;
    install(&Product::read()?, &plugins, &options.prefix)
        .with_context(|| format!("cannot install under {}", options.prefix.display()))?;
    for (major, _) in plugins {
        let config = std::path::absolute(&options.prefix)?.join(config_file(major));
        println!("Installed. Try: clang-{major} -O3 --config {} ...", config.display());
    }
    Ok(())
}

fn config_file(major: u32) -> String {
    format!("share/lory/lory-{major}.cfg")
}

fn install(product: &Product, plugins: &[(u32, PathBuf)], prefix: &Path) -> Result<()> {
    let sh = Shell::new()?;
    let (version, description) = (product.package.version.to_string(), product.description());
    let write = |path: &str, contents: &[u8]| {
        // A running compiler may have the old plugin mapped.
        sh.remove_path(prefix.join(path))?;
        sh.write_file(prefix.join(path), contents)
    };

    for (major, file) in plugins {
        write(&format!("lib/lory/liblory-{major}.so"), &sh.read_binary_file(file)?)?;
        let name = link_build_id(&sh, &prefix.join("lib/lory"), *major)?;
        let flags = clang_flags(*major, &format!("<CFGDIR>/../../lib/lory/{name}"));
        write(&config_file(*major), format!("{}\n", flags.join("\n")).as_bytes())?;

        let flags = clang_flags(*major, "${plugin}").join(" ");
        let package = format!(
            "plugin=${{pcfiledir}}/../lory/{name}\n\nName: Lory\nDescription: {description}\n\
             Version: {version}\nCflags: {flags}\n"
        );
        write(&format!("lib/pkgconfig/lory-{major}.pc"), package.as_bytes())?;
        // The last, and so the newest, remains.
        write("lib/pkgconfig/lory.pc", package.as_bytes())?;
    }

    let root = workspace::root();
    let documents = ["LICENSE", "CHANGELOG.md", "README.md"].map(|name| root.join(name));
    for (directory, files) in [
        ("lib/cmake/Lory", sh.read_dir(root.join("cmake"))?),
        ("share/doc/lory", documents.into()),
        ("share/doc/lory/docs", sh.read_dir(root.join("docs"))?),
    ] {
        for file in files.iter().filter(|file| file.is_file()) {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let text = sh.read_file(file)?.replace("@VERSION@", &version);
            write(&format!("{directory}/{name}"), text.as_bytes())?;
        }
    }
    Ok(write("share/doc/lory/NOTICES", notices::collect(product)?.as_bytes())?)
}

/// Links a name that contains the build id to the plugin in `directory`, removes the links of
/// earlier builds, and returns the name.
///
/// ccache hashes the flag and not the file that it names. The name does not end in `.so`, because
/// Meson takes any such flag for a library.
fn link_build_id(sh: &Shell, directory: &Path, major: u32) -> Result<String> {
    let (plugin_name, link_prefix) = (format!("liblory-{major}.so"), format!("liblory-{major}-"));
    for path in sh.read_dir(directory)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(&link_prefix) && name.ends_with(".plugin") {
            std::fs::remove_file(&path)?;
        }
    }
    let contents = sh.read_binary_file(directory.join(&plugin_name))?;
    let digest = cmd!(sh, "sha256sum").stdin(contents).read()?;
    let build_id = digest.get(..BUILD_ID_DIGITS).context("sha256sum printed no digest")?;
    let link_name = format!("{link_prefix}{build_id}.plugin");
    std::os::unix::fs::symlink(plugin_name, directory.join(&link_name))?;
    Ok(link_name)
}

/// Before 22, clang reads `-mllvm` first unless the plugin is a `-fplugin` too.
fn clang_flags(major: u32, plugin: &str) -> Vec<String> {
    let early = (major < 22).then(|| format!("-fplugin={plugin}"));
    [format!("-fpass-plugin={plugin}")].into_iter().chain(early).collect()
}
