# shellcheck shell=bash
apt_get() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 "$@"
}

# need PACKAGE...: installs those of the named Debian packages that are missing.
need() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "dev: this job needs your distribution's equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    grep -qx installed <<<"$(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null)" ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "dev: installing ${missing[*]}" >&2
  apt_get update -qq
  apt_get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# unpack FOLDER PACKAGE...: puts the packages' programs in PATH. Installing them would start services.
unpack() {
  local folder=$1 file
  shift
  PATH=$PATH:$folder/usr/bin:$folder/usr/sbin
  [[ ! -d $folder ]] && command -v apt-get >/dev/null || return 0
  mkdir -p "$folder.new"
  (cd "$folder.new" && { apt-get download -qq "$@" || { apt_get update -qq && apt-get download -qq "$@"; }; })
  for file in "$folder.new"/*.deb; do dpkg-deb --extract "$file" "$folder.new"; done
  mv "$folder.new" "$folder"
}

# pprof_from_go FOLDER: takes the built pprof out of Debian's Go, and leaves the other 400 MB.
pprof_from_go() {
  local folder=$1 package
  [[ ! -x $folder/pprof ]] && command -v apt-get >/dev/null || return 0
  apt-cache show golang-go >/dev/null 2>&1 || apt_get update -qq
  package=$(grep -m1 -oE 'golang-[0-9.]+-go' <<<"$(apt-cache depends golang-go)")
  rm -rf "$folder"
  mkdir -p "$folder"
  (cd "$folder" && { apt-get download -qq "$package" || { apt_get update -qq && apt-get download -qq "$package"; }; })
  dpkg-deb --fsys-tarfile "$folder"/*.deb |
    tar -x -C "$folder" --wildcards --transform 's,.*/,,' '*/pkg/tool/*/pprof'
  rm "$folder"/*.deb
}

# from_conda_forge FOLDER PACKAGE...: installs in FOLDER what Debian does not have, if micromamba is
# in PATH. If not, or if it fails, FOLDER is absent, and the caller skips what needs it.
from_conda_forge() {
  local folder=$1
  shift
  [[ $(cat "$folder/.packages" 2>/dev/null) != "$*" ]] || return 0
  rm -rf "$folder"
  if ! command -v micromamba >/dev/null; then
    echo "dev: micromamba is not in PATH, so these are left out: $*" >&2
    return
  fi
  echo "dev: installing $* in $folder" >&2
  if micromamba create -q -y -p "$folder" --override-channels -c conda-forge "$@" >/dev/null; then
    echo "$*" >"$folder/.packages"
  else
    rm -rf "$folder"
    echo "dev: micromamba failed, so these are left out: $*" >&2
  fi
}
