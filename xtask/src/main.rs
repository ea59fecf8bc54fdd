//! `cargo xtask`: the project's development tasks. It builds without LLVM, so that it can install LLVM.

mod bench;
mod compare;
mod compile;
mod demo;
mod fuzz;
mod host;
mod install;
mod lint;
#[cfg(test)]
mod manual;
mod packages;
mod process;
mod test;
mod workspace;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Lory's development tasks")]
enum Task {
    /// Install what is missing, build Lory, and time one kernel with and without it.
    Demo(workspace::PluginChoice),
    /// Run the unit, lit and run-and-compare tests.
    Test(test::Options),
    /// Time the benchmarks under -O3, Polly and Lory.
    Bench(bench::Options),
    /// Compare random loop nests compiled with and without Lory.
    Fuzz(fuzz::Options),
    /// Run the formatters and linters.
    Lint(lint::Options),
    /// Install the plugin, with files for CMake, pkg-config and clang.
    Install(install::Options),
    /// Make a tarball and a Debian package of an installation.
    Dist(install::dist::Options),
    /// Run one program with and without Lory and compare what it prints (lit's %compare).
    Compare(compare::Options),
}

fn main() {
    let result = match Task::parse() {
        Task::Demo(choice) => demo::run(&choice),
        Task::Test(options) => test::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Fuzz(options) => fuzz::run(&options),
        Task::Lint(options) => lint::run(&options),
        Task::Install(options) => install::run(&options),
        Task::Dist(options) => install::dist::run(&options),
        Task::Compare(options) => compare::run(&options),
    };
    if let Err(error) = result {
        eprintln!("error: {error:#}");
        std::process::exit(1);
    }
}
