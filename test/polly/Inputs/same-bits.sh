#!/usr/bin/env bash
# Usage: same-bits.sh PLUGIN SCRATCH [OPTION...] FILE
# Passes if the file's kernel leaves the same bits after each pipeline as it does untouched, and the
# generated code has run. With EXPECT=original in the environment, a run-time check must refuse it.
set -euo pipefail
plugin=$1 scratch=$2
shift 2
clang -c "$(dirname "$0")/driver.c" -o "$scratch.o"
clang -Wno-override-module "$scratch.o" "${@: -1}" -o "$scratch"
"$scratch" >"$scratch.expected"
for passes in polly-optree polly-optree,polly-simplify,polly-delicm,polly-simplify; do
  opt-22 -load-pass-plugin="$plugin" -passes="scop($passes,polly-codegen),verify" \
    -lory-force -lory-report "$@" -o "$scratch.bc"
  clang -Wno-override-module "$scratch.o" "$scratch.bc" -o "$scratch"
  "$scratch" 2>"$scratch.report" | diff "$scratch.expected" -
  grep "x ${EXPECT:-fast version}" "$scratch.report"
done
