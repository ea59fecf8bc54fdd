#!/usr/bin/env bash
# Runs the program $1 on several numbers of threads, and compares what it prints with the file $2.
set -euo pipefail
for threads in 1 2 3 8 64; do
  OMP_NUM_THREADS=$threads OMP_WAIT_POLICY=passive "$1" | diff - "$2"
done
