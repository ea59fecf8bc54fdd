//! The commands that build a generated program. Their paths are relative to its directory.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::config::BuildConfig;
use super::program::{Program, RUNTIME_FILES};
use crate::compile::{Build, Language, Machine, Optimizer, PARALLEL, Source};
use crate::process;

/// AddressSanitizer's pass, reduced to one call before each access. It handles masked accesses,
/// gathers and memory intrinsics, and in kernel mode it needs no runtime library.
const INSTRUMENTATION_OPTIONS: [&str; 6] = [
    "-asan-instrumentation-with-call-threshold=0",
    "-asan-memory-access-callback-prefix=monitor_",
    "-asan-kernel-mem-intrinsic-prefix",
    "-asan-opt=false",
    "-asan-stack=false",
    "-asan-globals=false",
];
/// The attribute that enables the pass also forbids speculation, so it is added after optimization.
const ADD_SANITIZER_ATTRIBUTE: &str = "s/^attributes #[0-9]* = {/& sanitize_address/";
/// At `-O0`, x86's FastISel folds a scalar load into the 16-byte operand of the blend for a
/// `select`, which then reads a guard page. Only unoptimized C has no such `select`.
const DISABLE_FAST_ISEL: [&str; 2] = ["-mllvm", "-fast-isel=false"];

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    O0,
    O3,
    Lory,
}

impl Variant {
    pub fn executable(self) -> &'static str {
        match self {
            Variant::O0 => "./O0",
            Variant::O3 => "./O3",
            Variant::Lory => "./lory",
        }
    }
}

/// The headers and objects that all programs share.
pub struct Runtime {
    directory: PathBuf,
    objects: Vec<PathBuf>,
}

impl Runtime {
    pub fn build(directory: PathBuf, machine: Machine) -> Result<Self> {
        std::fs::create_dir_all(&directory)?;
        let mut objects = Vec::new();
        for (name, text) in RUNTIME_FILES {
            std::fs::write(directory.join(name), text)?;
        }
        for (name, _) in RUNTIME_FILES.iter().filter(|file| file.0.ends_with(".c")) {
            let mut compiler = clang_for(machine);
            process::run(compiler.current_dir(&directory).args(["-O2", "-c", name]))?;
            objects.push(directory.join(name).with_extension("o"));
        }
        Ok(Self { directory, objects })
    }
}

#[derive(Clone, Copy)]
pub struct Toolchain<'a> {
    pub plugin: &'a Path,
    pub runtime: &'a Runtime,
    pub config: &'a BuildConfig,
}

impl Toolchain<'_> {
    pub fn write_sources(&self, program: &Program, directory: &Path) -> Result<()> {
        std::fs::write(directory.join(self.kernel_source().path), &program.kernels)?;
        if let Some(driver) = &program.driver {
            std::fs::write(directory.join("driver.c"), driver)?;
        }
        Ok(())
    }

    /// The command that all variants of `program` need first, if there is one.
    pub fn driver_command(&self, program: &Program) -> Option<Command> {
        let mut command = clang_for(self.config.machine);
        command.arg(self.include_flag()).args(["-c", "driver.c"]);
        program.driver.is_some().then_some(command)
    }

    /// The commands that build `variant.executable()`.
    pub fn build_commands(&self, program: &Program, variant: Variant) -> Vec<Command> {
        let mut commands = Vec::new();
        if self.config.is_instrumented {
            let mut compiler = self.compile_command(variant, "./kernel.ll");
            compiler.args(["-S", "-emit-llvm"]);
            let mut sed = Command::new("sed");
            sed.args(["-i", ADD_SANITIZER_ATTRIBUTE, "kernel.ll"]);
            let mut instrumenter = clang_for(self.config.machine);
            instrumenter.args(["-O0", "-fPIE", "-fsanitize=kernel-address", "-c", "kernel.ll"]);
            instrumenter.args(INSTRUMENTATION_OPTIONS.iter().flat_map(|option| ["-mllvm", option]));
            if variant != Variant::O0 || self.config.language != Language::C {
                instrumenter.args(DISABLE_FAST_ISEL);
            }
            commands.extend([compiler, sed, instrumenter]);
        } else {
            let mut compiler = self.compile_command(variant, "./kernel.o");
            compiler.arg("-c");
            commands.push(compiler);
        }
        commands.push(self.link_command(program, variant));
        commands
    }

    fn kernel_source(&self) -> Source {
        let language = self.config.language;
        let path = if language == Language::Fortran { "kernel.f90" } else { "kernel.c" };
        Source { path: path.into(), language }
    }

    fn include_flag(&self) -> String {
        format!("-I{}", self.runtime.directory.display())
    }

    fn compile_command(&self, variant: Variant, output: &str) -> Command {
        let BuildConfig { machine, options, flags, language, .. } = self.config;
        let optimizer = match variant {
            Variant::O0 => Optimizer::None,
            Variant::O3 => Optimizer::O3,
            Variant::Lory => Optimizer::Lory { plugin: self.plugin, options },
        };
        let build = Build { source: &self.kernel_source(), machine: *machine, optimizer, flags };
        let output = Path::new(output);
        let mut command =
            if variant == Variant::Lory { build.verifying(output) } else { build.command(output) };
        if *language == Language::C {
            command.arg(self.include_flag());
            command.args(["-fno-caret-diagnostics", "-fno-crash-diagnostics"]);
        } else if variant == Variant::O0 {
            command.args(DISABLE_FAST_ISEL);
        }
        command
    }

    fn link_command(&self, program: &Program, variant: Variant) -> Command {
        let mut command = Command::new(self.config.language.llvm_driver());
        command.args(self.config.machine.driver_flags()).args(&self.config.flags).arg("kernel.o");
        if program.driver.is_some() {
            command.arg("driver.o").args(&self.runtime.objects);
        }
        if variant == Variant::Lory && self.config.options.iter().any(|option| option == PARALLEL) {
            command.arg("-fopenmp");
        }
        command.args(["-fuse-ld=lld", "-Wl,--threads=1", "-lm", "-o", variant.executable()]);
        command
    }
}

fn clang_for(machine: Machine) -> Command {
    let mut command = Command::new(Language::C.llvm_driver());
    command.arg("-w").args(machine.driver_flags());
    command
}
