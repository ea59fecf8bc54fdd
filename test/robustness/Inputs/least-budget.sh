#!/usr/bin/env bash
# Usage: least-budget.sh CLANG-COMMAND...
# Prints the least budget that no nest spends. Fails if any budget on the way gives an internal error.
set -euo pipefail
spent=0 enough=$((1 << 19))
while ((enough - spent > 1)); do
  budget=$(((spent + enough) / 2))
  remarks=$("$@" -mllvm -lory-max-ops=$budget -Rpass-missed=lory -fverify-intermediate-code \
    -S -emit-llvm -o /dev/null 2>&1)
  case $remarks in
  *"internal error"*) echo "$remarks" >&2 && exit 1 ;;
  *budget*) spent=$budget ;;
  *) enough=$budget ;;
  esac
done
echo "$enough"
