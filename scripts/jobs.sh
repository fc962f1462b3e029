# shellcheck shell=bash
# Runs the jobs of ./test side by side, one for each core. Their order is the order of the calls.

lanes=$(getconf _NPROCESSORS_ONLN)
if type -P nproc >/dev/null; then lanes=$(nproc); fi
declare -A job_names=() # Of those that run, by process id.

# labelled NAME COMMAND...: runs it with [NAME] before each line of its output.
labelled() {
  local line
  "${@:2}" 2>&1 </dev/null | while IFS= read -r line || [[ -n $line ]]; do printf '[%s] %s\n' "$1" "$line"; done
  return "${PIPESTATUS[0]}"
}

# job NAME COMMAND...: waits for a free lane, then starts it. If it fails, that counts as one failure.
job() {
  while ((${#job_names[@]} >= lanes)); do await_next_job; done
  echo "== $1"
  # A process group of its own, so that it can be stopped whole, and its children still take SIGINT.
  set -m
  timed "$1" labelled "$@" &
  set +m
  job_names[$!]=$1
}

timed() {
  local start=$SECONDS status=0
  "${@:2}" || status=$?
  echo "== $1: $((SECONDS - start)) s"
  return "$status"
}

await_next_job() {
  local pid
  while :; do
    for pid in "${!job_names[@]}"; do
      kill -0 "$pid" 2>/dev/null && continue
      wait "$pid" || fail "${job_names[$pid]}"
      unset "job_names[$pid]"
      return
    done
    sleep 0.2
  done
}

# await_job NAME
await_job() {
  while printf '%s\n' "${job_names[@]}" | grep -xF "$1" >/dev/null; do await_next_job; done
}

await_jobs() {
  while ((${#job_names[@]} > 0)); do await_next_job; done
}

stop_jobs() {
  local pid
  for pid in "${!job_names[@]}"; do kill -- "-$pid" 2>/dev/null; done
  wait
}
