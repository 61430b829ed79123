# shellcheck shell=bash
# Shared by node-image and with-engine.

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/gatematrix/kind

say() { echo "${0##*/}: $*" >&2; }
die() { say "$@"; exit 1; }

# need COMMAND PACKAGE installs the Debian package unless the command is there.
need() {
  command -v "$1" >/dev/null && return
  [[ $EUID == 0 ]] && command -v apt-get >/dev/null || die "$1 is missing: install $2"
  say "installing $2 with apt-get"
  mkdir -p "$cache"
  flock "$cache/apt.lock" sh -c 'apt-get update -qq; DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends "$0"' "$2" >&2
}

# image_name VERSION changes with the recipe, so a stale image is never used.
image_name() {
  local recipe
  recipe=$(cd "$here" && find node-image node -type f | LC_ALL=C sort | xargs sha256sum | sha256sum)
  echo "gatematrix.test/node:v$1-${recipe:0:8}"
}

# image_file VERSION is the root file system that node-image leaves for "docker import".
image_file() { echo "$cache/node-$(image_name "$1" | cut -d: -f2).tar"; }
