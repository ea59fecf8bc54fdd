# For FetchContent and add_subdirectory: defines Lory::Lory, and has cargo build the plugin that fits
# each of the enclosing project's compilers.
cmake_minimum_required(VERSION 3.18...3.31)
project(Lory LANGUAGES NONE)
include(cmake/LoryTarget.cmake)

set(LORY_CARGO_PROFILE release CACHE STRING "The cargo profile of the plugin: release or dev")

file(STRINGS Cargo.toml majors REGEX "^llvm[0-9]+ = ")
list(TRANSFORM majors REPLACE "^llvm([0-9]+).*" "\\1")
lory_match_compilers(${majors})
if(NOT lory_languages)
  message(FATAL_ERROR "${lory_mismatches}")
endif()
find_program(LORY_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin")
if(NOT LORY_CARGO)
  message(FATAL_ERROR "Lory is built with Rust's cargo, which was not found: see https://rustup.rs")
endif()

lory_add_target("${PROJECT_BINARY_DIR}" GLOBAL)

string(REGEX REPLACE "^dev$" "debug" profile_directory "${LORY_CARGO_PROFILE}")
file(GLOB_RECURSE sources Cargo.toml Cargo.lock build.rs src/* isl-vendor/*)
set(previous "")
foreach(language IN LISTS lory_languages)
  set(major ${lory_major_${language}})
  if(TARGET lory-${major})
    continue()
  endif()
  add_custom_command(
    OUTPUT liblory-${major}.so
    COMMAND "${LORY_CARGO}" build --locked "--manifest-path=${PROJECT_SOURCE_DIR}/Cargo.toml"
      --target-dir=cargo --profile=${LORY_CARGO_PROFILE} --no-default-features --features=llvm${major}
    COMMAND "${CMAKE_COMMAND}" -E copy cargo/${profile_directory}/liblory.so liblory-${major}.so
    DEPENDS ${sources}
    COMMENT "Building Lory for LLVM ${major}"
    USES_TERMINAL VERBATIM)
  add_custom_target(lory-${major} DEPENDS liblory-${major}.so)
  add_dependencies(Lory::Lory lory-${major})
  # The builds share cargo's directory, so they run in sequence.
  if(previous)
    add_dependencies(lory-${major} ${previous})
  endif()
  set(previous lory-${major})
endforeach()
