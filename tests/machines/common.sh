# shellcheck shell=bash
# What the scripts here share. Sourcing it moves to the root of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
root=$PWD
# shellcheck source=tests/support/need.sh
. tests/support/need.sh

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# step TITLE COMMAND...: runs a command, and shows its output only if it fails.
step() {
  local title=$1 log status
  shift
  log=$(mktemp)
  echo "== $title"
  # As part of a condition, the command would run on after its own errors.
  set +e
  (
    set -e
    "$@"
  ) >"$log" 2>&1
  status=$?
  set -e
  ((status == 0)) || tail -n 60 "$log" >&2
  ((status == 0)) || die "failed: $title; the whole log is $log"
  rm "$log"
}

# Prints the address of the Debian mirror that apt uses on this machine.
debian_mirror() {
  local mirror
  # shellcheck disable=SC2016 # The $(...) is apt's.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p)
  [[ $mirror ]] || die "apt knows no Debian mirror here; run apt-get update on a Debian machine"
  echo "$mirror"
}

# debian_root CODENAME FOLDER: makes a minimal Debian there. Every mount is made in a namespace of
# its own, so none outlives its command.
debian_root() {
  local mirror
  mirror=$(debian_mirror)
  unshare --mount debootstrap --variant=minbase --keyring="$debian_keyring" "$1" "$2" "$mirror"
  # It reaches the mirror and the registries as this machine does, and starts no services.
  [[ ! -d /usr/local/share/ca-certificates ]] || cp -r /usr/local/share/ca-certificates "$2/usr/local/share"
  cp /etc/hosts /etc/resolv.conf "$2/etc"
  apt-config dump Acquire::http Acquire::https >"$2/etc/apt/apt.conf.d/90transport"
  printf '#!/bin/sh\nexit 101\n' >"$2/usr/sbin/policy-rc.d"
  chmod +x "$2/usr/sbin/policy-rc.d"
}

# With pivot_root and not chroot, since the kernel gives no user namespaces to a chroot.
enter_root() {
  mount --bind "$1" "$1"
  cd "$1"
  [[ ! $2 ]] || mount --bind -o ro "$2" ctftrace
  mount --rbind /proc proc
  mount --rbind /sys sys
  mount --rbind /dev dev
  mount -t tmpfs none dev/shm
  pivot_root . mnt
  umount --lazy /mnt
  cd /ctftrace
  exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root ${http_proxy:+"http_proxy=$http_proxy"} \
    ${NODE_EXTRA_CA_CERTS:+NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt} "${@:3}"
}

# in_root FOLDER SOURCE COMMAND...: runs a command in /ctftrace of that root. SOURCE, unless it is
# empty, is mounted there to be read.
in_root() {
  unshare --mount --ipc bash -ec "$(declare -f enter_root); enter_root \"\$@\"" bash "$@"
}

# show_results TARGET LOG: shows the failures in a log of TAP, and counts the results.
show_results() {
  grep -vE '^(ok |1\.\.)' "$2" || true
  awk -v target="$1" '/^ok .*# SKIP/ { skipped++; next } /^ok / { passed++ } /^not ok / { failed++ }
    END { printf "%s: %d passed, %d failed, %d skipped\n", target, passed, failed, skipped }' "$2"
}

debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg
export root debian_keyring
