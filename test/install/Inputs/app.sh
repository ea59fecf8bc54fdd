#!/usr/bin/env bash
# Usage: app.sh FOLDER CMAKE-ARGUMENT...
# Copies a user's project to FOLDER, then configures and builds it in FOLDER/build.
set -euo pipefail
here=$(dirname "$0")
folder=$1
shift
mkdir -p "$folder"
cp "$here/CMakeLists.txt" "$here"/../../hosts/Inputs/{main.c,product.c,product.f90} "$folder"
cp "$folder/main.c" "$folder/main.cpp"
cp "$folder/product.c" "$folder/product.cpp"
rm -rf "$folder/build"
cmake -S "$folder" -B "$folder/build" -DCMAKE_BUILD_TYPE=Release "$@"
LORY_OPTIONS=-lory-report cmake --build "$folder/build"
