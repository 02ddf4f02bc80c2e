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

# build PRESET [TARGET...]
build() {
  local preset=$1 folder=build/$1
  shift
  # CMake reads a toolchain's flags only once, so a new toolchain needs a new cache.
  if [[ ! -f $folder/build.ninja || $prefix/toolchain.cmake -nt $folder/CMakeCache.txt ]]; then
    say "Configuring $folder"
    cmake --preset "$preset" --fresh --log-level=WARNING
  fi
  say "Building $folder"
  cmake --build --preset "$preset" --parallel "$(job_count)" ${1:+--target "$@"}
}
