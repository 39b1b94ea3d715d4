# shellcheck shell=bash
# The real agent runtimes: installing the pinned versions, and keeping them from the outside world.

RUNTIMES=$TOOLS/runtimes

need_runtimes() {
  # Gemini CLI needs a newer Node than the other tests do.
  if ! printf '%s\n' v22 "$(node --version)" | sort -C -V; then
    conda_install node 'nodejs=24' ||
      fail "Node 22 or later is needed: install it or micromamba, then run this again."
    PATH=$TOOLS/node/bin:$PATH
  fi
  local pinned=e2e/runtimes/pinned
  cmp -s $pinned/package-lock.json "$RUNTIMES/.installed-lock.json" && return
  say "Installing the agent runtimes"
  mkdir -p "$RUNTIMES"
  cp $pinned/package.json $pinned/package-lock.json "$RUNTIMES"
  (
    cd "$RUNTIMES" || exit
    npm ci --ignore-scripts --no-audit --no-fund --loglevel error
    # These two have a script that puts their program in place, and may run it.
    isolated npm rebuild --loglevel error @anthropic-ai/claude-code opencode-ai
  ) >&2
  cp $pinned/package-lock.json "$RUNTIMES/.installed-lock.json"
}

# isolated COMMAND…  Runs it with an empty environment, a scratch home and no network but loopback.
# It sees no other process, and all that it starts ends with it.
isolated() {
  local unshare=(unshare --net --pid --fork --kill-child --mount-proc) reason home status=0
  ((EUID == 0)) || unshare+=(--map-root-user)
  reason=$("${unshare[@]}" ip link set lo up 2>&1) ||
    fail "The agent runtimes run only in namespaces of their own, and none can be made here: $reason." \
      "Use Linux, as root or with unprivileged user namespaces allowed."
  home=$(mktemp -d)
  # The shell stays as the first process, to collect orphans. The folders hold settings for the whole machine.
  # shellcheck disable=SC2016
  env -i PATH="$PATH" HOME="$home" "${unshare[@]}" bash -ec '
    ip link set lo up
    for folder in /etc/{claude-code,codex,gemini-cli,opencode}; do
      [[ ! -d $folder ]] || mount -t tmpfs none "$folder"
    done
    "$@" || exit' isolated "$@" || status=$?
  rm -rf "$home"
  return "$status"
}
