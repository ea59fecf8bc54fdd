#!/usr/bin/env bash
# Usage: commands.sh PAGE...
# Prints the pages' shell examples, with ./home for the home folder. It leaves out those that
# install packages or run cargo.
set -euo pipefail
awk '/^```/ { inside = ($0 == "```sh"); next } inside' "$@" |
  grep -Ev '(^| )(sudo|cargo) ' |
  sed "s|~/|$PWD/home/|g"
