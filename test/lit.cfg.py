"""lit configuration. `cargo xtask test` passes the parameters; docs/testing.md lists the substitutions."""

import os
import platform
import shlex
import shutil
import subprocess

import lit.formats

root = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
target = os.environ.get("CARGO_TARGET_DIR", os.path.join(root, "target"))
plugin = lit_config.params.get("plugin", os.path.join(target, "debug", "liblory.so"))
plugin19 = lit_config.params.get("plugin19")
xtask = lit_config.params.get("xtask", os.path.join(target, "debug", "xtask"))

config.name = "Lory"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".ll", ".c", ".cpp", ".f90", ".rs", ".test"]
config.excludes = ["Inputs", "faults", "hazards", "programs"]
config.test_source_root = os.path.join(root, "test")
config.test_exec_root = os.path.join(target, "lit")

# The unversioned tools (opt, clang, FileCheck, not, ...) are LLVM 22's, without the plugin.
bindir = subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip()
config.environment["PATH"] = os.pathsep.join([bindir, config.environment["PATH"]])
for name in ["HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"]:
    if name in os.environ:
        config.environment[name] = os.environ[name]

config.available_features.add(platform.machine())
for tool in ["opt-19", "qemu-aarch64", "qemu-arm", "qemu-x86_64", "valgrind"]:
    if shutil.which(tool):
        config.available_features.add(tool)
if "LLVM version: 22." in subprocess.getoutput("rustc -vV"):
    config.available_features.add("rustc-llvm22")

# lit tries substitutions in order, so a name comes before its prefixes.
if plugin19:
    config.available_features.add("llvm19")
    library = shlex.quote(plugin19)
    config.substitutions += [
        ("%plugin19", library),
        ("%opt19", f"opt-19 -load-pass-plugin={library}"),
        ("%clangxx19", f"clang++-19 -fplugin={library} -fpass-plugin={library}"),
        ("%clang19", f"clang-19 -fplugin={library} -fpass-plugin={library}"),
    ]
library = shlex.quote(plugin)
valgrind = ""
if "valgrind" in lit_config.params:
    valgrind = "valgrind --quiet --error-exitcode=99 --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite "
config.substitutions += [
    ("%plugin", library),
    ("%opt", f"{valgrind}opt-22 -load-pass-plugin={library}"),
    ("%clangxx", f"clang++-22 -fpass-plugin={library}"),
    ("%clang", f"clang-22 -fpass-plugin={library}"),
    ("%flang", f"flang-22 -fpass-plugin={library}"),
    ("%rustc", f"env RUSTC_BOOTSTRAP=1 rustc -Zllvm-plugins={library}"),
    ("%compare", f"{shlex.quote(xtask)} compare --plugin={library}"),
    ("%xtask", shlex.quote(xtask)),
    ("%ran_fast", "bash " + shlex.quote(os.path.join(root, "test/hosts/Inputs/ran-fast.sh"))),
    ("%kernels", shlex.quote(os.path.join(root, "bench", "kernels"))),
    ("%hazards", shlex.quote(os.path.join(root, "test", "hazards"))),
]
