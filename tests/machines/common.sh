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

debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg
export root debian_keyring
