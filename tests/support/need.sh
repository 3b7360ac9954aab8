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
