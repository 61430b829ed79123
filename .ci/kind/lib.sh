# shellcheck shell=bash
# Shared by the scripts of this folder, and by ../guest.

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

# assemble_images makes the images of KUBERNETES and OLDER, and tells gatematrix of them.
assemble_images() {
  local version=${KUBERNETES:-1.33.4}
  GATEMATRIX_NODE_IMAGE=$("$here/node-image" "$version")
  [[ -z ${OLDER:-} ]] || BIN_DIR='' "$here/node-image" "$OLDER" >/dev/null
  export GATEMATRIX_NODE_IMAGE GATEMATRIX_NODE_REPOSITORY=gatematrix.test/node GATEMATRIX_OLDER_RELEASE=${OLDER:-}
  export GATEMATRIX_MIRROR=off # No registry has that repository.
}

# load_images ENGINE gives the engine those images, each also under its release's plain tag.
load_images() {
  local version name
  for version in "${KUBERNETES:-1.33.4}" ${OLDER:-}; do
    version=${version#v}
    name=$(image_name "$version")
    if ! "$1" image inspect "$name" &>/dev/null; then
      say "loading $name"
      "$1" import --change 'ENTRYPOINT ["/usr/local/bin/entrypoint"]' \
        --change 'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' "$(image_file "$version")" "$name" >/dev/null
    fi
    "$1" tag "$name" "$GATEMATRIX_NODE_REPOSITORY:v$version"
  done
}

# enter_cgroups NAME moves this shell into new cgroups of that name below its own.
enter_cgroups() {
  local hierarchy path parent file
  while IFS=: read -r _ hierarchy path; do
    hierarchy=${hierarchy#name=}
    [[ -n $hierarchy || ! -d /sys/fs/cgroup/unified ]] || hierarchy=unified
    parent=/sys/fs/cgroup/$hierarchy$path
    [[ -f $parent/cgroup.procs ]] || continue
    mkdir "$parent/$1"
    if [[ $hierarchy == cpuset ]]; then
      for file in cpuset.cpus cpuset.mems; do cat "$parent/$file" >"$parent/$1/$file"; done
    fi
    echo $BASHPID >"$parent/$1/cgroup.procs"
  done <<<"$(</proc/self/cgroup)"
}

# remove_cgroups NAME removes the empty cgroups of that name below this process's own.
remove_cgroups() {
  local hierarchy path
  while IFS=: read -r _ hierarchy path; do
    hierarchy=${hierarchy#name=}
    find "/sys/fs/cgroup/"{"$hierarchy",unified}"$path/$1" -depth -type d -delete 2>/dev/null || true
  done </proc/self/cgroup
}
