# shellcheck shell=bash
# Shared by the other scripts: finds or installs what is needed, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# The first Python that has h5py and matplotlib: one from a module or a virtual environment, else the system's,
# which is the one that apt installs for.
find_python() {
  local candidate
  for candidate in "${PYTHON:-python3}" /usr/bin/python3; do
    "$candidate" -c 'import h5py, matplotlib' 2>/dev/null && break
  done
  echo "$candidate"
}

has_command() { local name; for name; do command -v "$name" >/dev/null || return; done; }
has_library() { pkg-config --exists "$1" 2>/dev/null; }
has_header() { echo "#include <$1>" | "${CC:-cc}" -E - >/dev/null 2>&1; }
has_package() { dpkg-query -W -f '${Status}' "$1" 2>/dev/null | grep -q 'ok installed'; }
has_python() { "$python" -c "import importlib.util as u, sys; sys.exit(not u.find_spec('$1'))" 2>/dev/null; }
has_parallel_hdf5() { has_command h5pcc || has_command h5pcc.openmpi || [ -n "${HDF5_ROOT:-}" ]; }

can_install() { [ "$(id -u)" = 0 ] && has_command apt-get; }

# install_missing GROUP...: looks for the things themselves, not for packages, so that what a cluster's
# modules provide is used as it is.
install_missing() {
  local group package probe missing=()
  python=$(find_python)
  while read -r group package probe; do
    [[ " $* " == *" $group "* ]] || continue
    eval "has_$probe" </dev/null || missing+=("$package")
  done < <(grep '^[a-z]' "$root/scripts/packages.txt")
  [ ${#missing[@]} -gt 0 ] || return 0
  if ! can_install; then
    echo "Some things are missing. On a cluster, load the modules that provide them. On Debian or Ubuntu, run:" >&2
    echo "  sudo apt-get update && sudo apt-get install -y ${missing[*]}" >&2
    return 1
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
  python=$(find_python)
}

# build PRESET [CMAKE OPTION...]: into build/PRESET.
build() {
  (cd "$root" && cmake --preset "$@" --log-level=WARNING >/dev/null &&
    cmake --build --preset "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}")
}
