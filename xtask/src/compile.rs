//! The command that compiles one program, in any language, with or without an optimizer.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};

/// What a remark says when Lory has caught a bug of its own.
pub const INTERNAL_ERROR: &str = "internal error";

pub const FORCED: &[&str] = &["-lory-force"];
pub const PARALLEL: &str = "-polly-parallel";
/// Threads on the smallest problems, and more of them than a small machine has cores.
pub const TINY_STRIPS: &[&str] =
    &["-lory-force", "-lory-tiny-tiles", PARALLEL, "-polly-num-threads=3"];
/// The outer-loop vectorizer alone, on every loop that it can take.
pub const VECTORIZED: &[&str] = &["-lory-force", "-lory-skip-searches=schedule"];
pub const TINY_TILES: &[&str] = &["-lory-force", "-lory-tiny-tiles"];

/// What the comparisons are spread over: a machine, and options that describe it to Lory.
pub const TARGETS: &[(Machine, &[&str])] = &[
    (Machine::NATIVE, &[]),
    (Machine::Baseline, &[]),
    (Machine::Baseline, &["-lory-cpu-dispatch=false"]),
    (Machine::AVX2, &[]),
    (Machine::NATIVE, &["-lory-vector-bytes=64"]),
];

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Language {
    C,
    Cxx,
    Fortran,
    Rust,
    Ir,
}

impl Language {
    /// The LLVM program that compiles and links this language.
    pub fn llvm_driver(self) -> &'static str {
        match self {
            Language::Cxx => "clang++-22",
            Language::Fortran => "flang-22",
            _ => "clang-22",
        }
    }
}

#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    pub language: Language,
}

impl Source {
    pub fn new(path: &Path) -> Result<Self> {
        let language = match path.extension().and_then(|extension| extension.to_str()) {
            Some("c") => Language::C,
            Some("cpp") => Language::Cxx,
            Some("f90") => Language::Fortran,
            Some("rs") => Language::Rust,
            Some("ll") => Language::Ir,
            _ => anyhow::bail!("{} is not a .c, .cpp, .f90, .rs or .ll file", path.display()),
        };
        Ok(Self { path: path.to_owned(), language })
    }

    /// The programs in a directory of the checkout, by name, less those that no compiler here suits.
    pub fn all_in(directory: &str) -> Result<Vec<Self>> {
        let directory = crate::workspace::root().join(directory);
        let mut sources = Vec::new();
        for entry in
            directory.read_dir().with_context(|| format!("reading {}", directory.display()))?
        {
            sources.extend(Self::new(&entry?.path()));
        }
        sources.retain(|source| source.language != Language::Rust || *RUSTC_LOADS_PLUGIN);
        sources.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(sources)
    }

    pub fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }
}

static RUSTC_LOADS_PLUGIN: LazyLock<bool> = LazyLock::new(|| {
    let version = crate::process::run(Command::new("rustc").arg("-vV"));
    let is_compatible = version.is_ok_and(|version| version.stdout.contains("LLVM version: 22."));
    if !is_compatible {
        eprintln!("Leaving out the Rust programs: this rustc is not built on LLVM 22");
    }
    is_compatible
});

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Machine<'a> {
    /// The host's architecture, with no `-march`.
    Baseline,
    March(&'a str),
    /// Cross-compiled, and run under qemu-user.
    Aarch64,
}

impl Machine<'_> {
    pub const NATIVE: Self = Self::March("native");
    /// The same vector unit on every x86-64 host.
    pub const AVX2: Self =
        if cfg!(target_arch = "x86_64") { Self::March("x86-64-v3") } else { Self::Baseline };

    /// The flags that select this machine, for compiling and for linking.
    pub fn driver_flags(self) -> Vec<String> {
        match self {
            Self::Baseline => Vec::new(),
            Self::March(name) => vec![format!("-march={name}")],
            Self::Aarch64 => strings(&["--target=aarch64-linux-gnu", "-static", "-fuse-ld=lld"]),
        }
    }

    /// The command that runs a program built for this machine.
    pub fn launch(self, program: &Path) -> Command {
        if self != Self::Aarch64 {
            return Command::new(program);
        }
        let mut command = Command::new("qemu-aarch64");
        command.arg(program);
        command
    }
}

impl std::fmt::Display for Machine<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Baseline => write!(f, "no -march"),
            Self::March(name) => write!(f, "-march={name}"),
            Self::Aarch64 => write!(f, "AArch64"),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Optimizer<'a> {
    /// `-O0`: the oracle for results.
    None,
    O3,
    Lory {
        plugin: &'a Path,
        options: &'a [String],
    },
}

#[derive(Clone, Copy)]
pub struct Build<'a> {
    pub source: &'a Source,
    pub machine: Machine<'a>,
    pub optimizer: Optimizer<'a>,
    /// Passed to the compiler as they are.
    pub flags: &'a [String],
}

impl Build<'_> {
    /// The command that builds the program `output`.
    pub fn command(&self, output: &Path) -> Command {
        let mut command = match self.source.language {
            Language::Rust => self.rustc(),
            _ => self.llvm_driver(output),
        };
        command.arg(&self.source.path).args(self.flags).arg("-o").arg(output);
        command
    }

    /// As `command`, with Lory's remarks on stderr, and LLVM's verifier on where clang has it off.
    pub fn verifying(&self, output: &Path) -> Command {
        let mut command = self.command(output);
        let remarks = ["-Rpass=lory", "-Rpass-missed=lory"];
        match self.source.language {
            Language::Rust => command.arg("-Cremark=lory"),
            Language::Fortran => command.args(remarks),
            _ => command.args(remarks).arg("-fverify-intermediate-code"),
        };
        command
    }

    fn llvm_driver(&self, output: &Path) -> Command {
        let mut command = Command::new(self.source.language.llvm_driver());
        match self.source.language {
            Language::Cxx => command.arg("-std=c++20"),
            // flang leaves contraction to the back end, whose choices would show in the bits.
            Language::Fortran => command
                .args(["-ffp-contract=off", "-module-dir"])
                .arg(output.parent().expect("the output is in a directory")),
            Language::Ir => command.arg("-Wno-override-module"),
            _ => &mut command,
        };
        command.args(self.machine.driver_flags());
        command.arg(if matches!(self.optimizer, Optimizer::None) { "-O0" } else { "-O3" });
        if let Optimizer::Lory { plugin, options } = self.optimizer {
            command.arg(format!("-fpass-plugin={}", plugin.display()));
            command.args(options.iter().flat_map(|option| ["-mllvm", option]));
            command.args(options.iter().any(|option| option == PARALLEL).then_some("-fopenmp"));
        }
        command.args(["-Wl,--no-as-needed", "-lm"]);
        command
    }

    fn rustc(&self) -> Command {
        let mut command = Command::new("rustc");
        let level = if matches!(self.optimizer, Optimizer::None) { 0 } else { 3 };
        command.args(["--edition=2024", "-Ccodegen-units=1", &format!("-Copt-level={level}")]);
        if let Machine::March(name) = self.machine {
            command.arg(format!("-Ctarget-cpu={name}"));
        }
        if let Optimizer::Lory { plugin, options } = self.optimizer {
            command.env("RUSTC_BOOTSTRAP", "1").env("LORY_OPTIONS", options.join(" "));
            command.arg(format!("-Zllvm-plugins={}", plugin.display()));
            command.args(options.iter().any(|option| option == PARALLEL).then_some("-lgomp"));
        }
        command
    }
}

pub fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}
