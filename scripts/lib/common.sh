# shellcheck shell=bash
# Sourced by every script: moves to the project's root and defines what they share.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit 1
# shellcheck disable=SC2034  # read by the scripts that source this file
prefix=$PWD/.deps

say() { printf '==> %s\n' "$*"; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# A compiler takes up to 1.5 GB on a kernel, so memory can be the tighter limit.
job_count() {
  local cores by_memory
  cores=$(getconf _NPROCESSORS_ONLN)
  by_memory=$(awk '/^MemTotal/ { print int($2 / 1500000) + 1 }' /proc/meminfo 2>/dev/null || echo "$cores")
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((cores < by_memory ? cores : by_memory))}"
}

# unit_of SOURCE: the sources of one unit can be read as one file, since their private names differ.
unit_of() {
  case $1 in
    apps/*_main.cpp | tests/package/* | examples/* | tests/fuzz/fuzzer.cpp) echo "${1%.cpp}" ;;
    core/io/* | core/config/*) echo io ;;
    core/pipeline/* | algorithms/*/stage/*) echo stages ;;
    tests/reference/*) echo simulation ;;
    tests/apps/* | tests/core/io/* | tests/fuzz/*) echo host_tests ;;
    *) echo "${1%%/*}" ;;
  esac | tr / _
}

# configure PRESET
configure() {
  local folder=build/$1 stamp
  # CMake reads a toolchain and looks for packages only once, so other dependencies need a new cache.
  stamp="${Kokkos_ROOT:-} $(cat "$prefix/recipe" 2>/dev/null || true)"
  if [[ -f $folder/dependencies && $(<"$folder/dependencies") != "$stamp" ]]; then rm -rf "$folder"; fi
  cmake --preset "$1" --log-level=WARNING >/dev/null
  echo "$stamp" >"$folder/dependencies"
}

# build PRESET [TARGET...]
build() {
  local preset=$1 folder=build/$1
  shift
  configure "$preset"
  say "Building $folder"
  cmake --build --preset "$preset" --parallel "$(job_count)" ${1:+--target "$@"}
}
