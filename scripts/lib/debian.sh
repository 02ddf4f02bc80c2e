# shellcheck shell=bash disable=SC2154  # common.sh sets $prefix
# Debian packages: installed from the system's own suite, or unpacked from a newer one into a private folder.

is_supported_debian() {
  # shellcheck disable=SC1091
  [[ -r /etc/os-release ]] && (. /etc/os-release && [[ ${ID:-} == debian && ${VERSION_ID:-} =~ ^1[23]$ ]])
}

installed_version() {
  dpkg-query --show --showformat '${db:Status-Status} ${Version}\n' "$1" 2>/dev/null |
    awk '$1 == "installed" { print $2; exit }'
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "this needs root, and there is no sudo. Run it as root, then try again: $*"
  fi
}

install_packages() {
  local package missing=()
  for package; do
    [[ -n $(installed_version "$package") ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing with apt: ${missing[*]}"
  {
    flock 9 # two checks may run side by side
    as_root apt-get update -qq || say "Some package lists could not be updated; trying with those at hand"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
  } 9<scripts/setup
}

system_mirror() {
  # shellcheck disable=SC2016  # apt expands these
  apt-get indextargets --format '$(REPO_URI) $(RELEASE) $(ORIGIN)' |
    awk '$3 == "Debian" && $2 !~ /-/ && !found++ { print $1 }'
}

# private_apt apt-get|apt-cache ARGUMENT...: sees trixie and unstable, and leaves the system's apt state alone.
private_apt() {
  local state=$prefix/apt
  "$1" -oDir::Etc::SourceList="$state/sources.list" -oDir::Etc::SourceParts="$state/empty" \
    -oDir::State::Lists="$state/lists" -oDir::Cache="$state/cache" -oAPT::Default-Release= \
    -oAPT::Sandbox::User="$(id -un)" "${@:2}"
}

update_private_lists() {
  local state=$prefix/apt mirror=${KRECO_DEBIAN_MIRROR:-$(system_mirror)} suite
  if [[ -z $mirror ]]; then
    as_root apt-get update -qq || true
    mirror=$(system_mirror)
  fi
  [[ -n $mirror ]] || die "apt knows no Debian mirror. Set KRECO_DEBIAN_MIRROR to the address of one."
  mkdir -p "$state"/{empty,lists/partial,cache/archives/partial}
  for suite in trixie unstable; do
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
  done >"$state/sources.list"
  private_apt apt-get update -qq --error-on=any ||
    die "cannot read Debian's trixie and unstable from $mirror. Set KRECO_DEBIAN_MIRROR to a full mirror."
}

# package_field NAME/SUITE FIELD
package_field() { private_apt apt-cache show "$1" | awk -v key="$2:" '$1 == key && !found++ { $1 = ""; print substr($0, 2) }'; }

# unpack_packages FOLDER NAME/SUITE...
unpack_packages() {
  local folder=$1 downloads=$prefix/apt/downloads archive
  shift
  say "Unpacking into ${folder#"$PWD"/}, not installing: $*"
  rm -rf "$downloads"
  mkdir -p "$downloads" "$folder"
  (cd "$downloads" && private_apt apt-get download -qq "$@")
  for archive in "$downloads"/*.deb; do dpkg-deb -x "$archive" "$folder"; done
  rm -rf "$downloads"
}

# unpack_kokkos NAME/SUITE...: unpacks Kokkos and those packages into $prefix.
unpack_kokkos() {
  local version library
  version=$(package_field libkokkos-dev/unstable Version)
  dpkg --compare-versions "$version" ge 5.0 || die "Debian unstable offers Kokkos '$version', and kreco needs 5.0"
  library=$(package_field libkokkos-dev/unstable Depends | grep -oE 'libkokkos[0-9][^ ,]*')
  unpack_packages "$prefix" libkokkos-dev/unstable "$library/unstable" "$@"
}

# repair_kokkos FOLDER, which has its libraries.
repair_kokkos() {
  local name
  # shellcheck disable=SC2016  # a CMake variable
  sed -i 's|"/usr/include/kokkos"|"${_IMPORT_PREFIX}/include/kokkos"|' "$1/cmake/Kokkos/KokkosTargets.cmake"
  # The CMake package names two archives that Debian omits because they are empty.
  for name in algorithms simd; do
    [[ -e $1/libkokkos$name.a ]] || ar rc "$1/libkokkos$name.a"
  done
}
