#!/usr/bin/env bash
# Usage: ran-fast.sh REFERENCE PROGRAM
# Passes if PROGRAM, built with -lory-report, runs a fast version and prints what REFERENCE prints.
set -euo pipefail
"$1" >"$2.expected"
"$2" 2>"$2.report" >"$2.actual"
cat "$2.report"
test -s "$2.expected"
diff "$2.expected" "$2.actual"
grep -q 'x fast version' "$2.report"
