# shellcheck shell=bash
# The tools that build the Python package. Unlike pip's own build environment they last, so the compiler's cache serves
# the next build.

tools=$PWD/build/wheel-tools

install_wheel_tools() {
  local requirements
  if ! python3 -c 'import ensurepip' 2>/dev/null && is_supported_debian; then install_packages python3-venv python3-dev; fi
  say "Installing the build tools into build/wheel-tools"
  mapfile -t requirements < <(python3 -c 'import sys, tomllib
print(*tomllib.load(sys.stdin.buffer)["build-system"]["requires"], sep="\n")' <python/pyproject.toml)
  {
    flock 9 # two checks may run side by side
    [[ $("$tools/bin/python" --version 2>&1) == "$(python3 --version)" ]] || python3 -m venv --clear "$tools"
    "$tools/bin/pip" install --quiet --disable-pip-version-check --no-compile "${requirements[@]}" auditwheel patchelf
  } 9<python/pyproject.toml
}
