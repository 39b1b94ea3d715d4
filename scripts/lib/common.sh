# shellcheck shell=bash
# Sourced first by every script: moves to the repository's root and defines the shared set-up.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

TOOLS=$PWD/.tools
TARGET_DIR=${CARGO_TARGET_DIR:-target}
[[ $TARGET_DIR == /* ]] || TARGET_DIR=$PWD/$TARGET_DIR
# Debian puts nginx in /usr/sbin, which is on root's PATH only.
PATH=$TOOLS/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin:/usr/sbin

say() { printf '\n==> %s\n' "$*" >&2; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

source scripts/lib/packages.sh
source scripts/lib/rust.sh
source scripts/lib/browser.sh
source scripts/lib/runtimes.sh
source scripts/lib/trunk.sh
