#!/usr/bin/env bash
# One producer and one consumer, on four nights. On three of them the queue is empty, and only the
# receipt tells them apart. Needs `lamplight` on the path, and works in a temporary office.
set -uo pipefail
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch" || exit
export LAMPLIGHT_DIR=office LAMPLIGHT_STATE_DIR=state
unset LAMPLIGHT_SERVER
mkdir office
lamplight receipt key triage >/dev/null

# Queues the urgent lines of the inbox. The receipt comes last, so a producer that dies leaves none.
produce() {
  local night=$1 examined produced
  if [[ ! -r inbox ]]; then
    lamplight receipt sign triage --run-id "$night" --failed --reason "The inbox is missing"
    return
  fi
  grep urgent inbox >queue
  [[ $night != crash ]] || exit 0
  examined=$(wc -l <inbox) produced=$(wc -l <queue)
  lamplight receipt sign triage --run-id "$night" --scanned inbox \
    --examined $((examined)) --produced $((produced)) --rejected "not urgent=$((examined - produced))"
}

consume() {
  lamplight receipt check triage --run-id "$1" --queued $(($(wc -l <queue)))
  echo "  exit $?"
}

night() {
  local name=$1
  shift
  : >queue
  rm -f inbox
  (($# == 0)) || printf '%s\n' "$@" >inbox
  (produce "$name" >/dev/null)
  consume "$name"
}

night busy "urgent: refund" "newsletter"
night calm "newsletter" "thank you"
night broken
night crash "newsletter"
