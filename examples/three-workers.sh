#!/usr/bin/env bash
# Three workers share one run: split a text, count the words in each part, add up the counts.
# Needs `lamplight` and `runctl` on the path, and works in a temporary office.
set -euo pipefail
LAMPLIGHT_DIR=$(mktemp -d)
export LAMPLIGHT_DIR
unset LAMPLIGHT_SERVER
trap 'rm -r "$LAMPLIGHT_DIR"' EXIT
cd "$LAMPLIGHT_DIR"

runctl create words --task split \
  --task count-1:split --task count-2:split --task count-3:split \
  --task sum:count-1,count-2,count-3

work() {
  # The fence is in the path, so a worker that has lost its task cannot spoil its successor's output.
  local output="$RUNCTL_TASK.$RUNCTL_FENCE.txt"
  output_of() { grep -o "$1\.[0-9]*\.txt" runs/words.json; }
  case $RUNCTL_TASK in
    split) printf '%s\n' "silence is never" "shown as" "success" ;;
    count-*) sed -n "${RUNCTL_TASK#count-}p" "$(output_of split)" | wc -w ;;
    sum) output_of 'count-[123]' | xargs cat | awk '{ total += $1 } END { print total }' ;;
  esac >"$output"
  runctl progress "$RUNCTL_RUN" "$RUNCTL_TASK" --fence "$RUNCTL_FENCE" --done 1 --total 1 --uri "$output"
}
export -f work

for worker in ada ben cy; do
  runctl exec words --loop --owner "$worker@$HOSTNAME" -- bash -ec work &
done
wait

runctl show words
echo "words: $(cat sum.*.txt)"
