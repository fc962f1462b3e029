# shellcheck shell=bash
# Runs the suites of ./test and keeps the score. ./test sets $root, $mode, $drivers, $pattern and $long.
# shellcheck disable=SC2154 # As the line above says.

passed=0 failed=0 problems=() omissions=()

begin_run() {
  scratch=$(mktemp -d) || exit
  trap 'stop_guests; rm -rf "$scratch"' EXIT
  trap 'exit 130' INT TERM
}

end_run() {
  echo "== total: $SECONDS s"
  ((${#omissions[@]} == 0)) || printf '!!!! SKIPPED: %s\n' "${omissions[@]}"
  ((${#problems[@]} == 0)) || printf 'FAILED: %s\n' "${problems[@]}"
  echo "$passed passed, $failed failed"
  ((failed == 0))
}

# fail WHAT [COUNT]
fail() {
  problems+=("$1")
  failed=$((failed + ${2:-1}))
}

stop_guests() {
  local job
  for job in $(jobs -pr); do kill "$job"; done
  wait
}

# have_lab WHAT: prepares the lab, or records that WHAT cannot run. Only a developer's full run may go without.
have_lab() {
  "$root/lab/rdma-vm" --prepare && return
  if [[ ${CI:-} == true || $mode != everything ]]; then
    fail "$1 could not run: the lab is unavailable"
  else
    omissions+=("$1 did not run: the lab is unavailable")
  fi
  return 1
}

# make_plan NAME TAGS: lists each module's matching classes in a new folder $plan. False if there are none.
make_plan() {
  local module classes tags="($2) & !fixture"
  [[ -n $long ]] || tags+=' & !long'
  plan=$scratch/$1
  mkdir "$plan" && echo "$tags" >"$plan/tags" && echo "$pattern" >"$plan/pattern"
  for module in $(modules); do
    [[ -d $root/$module/target/test-classes ]] || continue
    classes=$(test_runner "$module" "${quick_start[@]}" --enable-native-access=ALL-UNNAMED -- \
      list "$tags" "$pattern" target/test-classes) || fail "listing the $1 tests of $module"
    [[ -z $classes ]] || echo "$classes" >"$plan/$module.classes"
  done
  compgen -G "$plan/*.classes" >/dev/null && return
  if [[ -n $pattern ]]; then fail "no $1 test matches '$pattern'"; else echo "There are no $1 tests."; fi
  return 1
}

# score NAME: adds up the results in $plan/NAME, and sets $ran and $skipped.
score() {
  local list module ok bad left_out crash
  ran=0 skipped=0
  for list in "$plan"/*.classes; do
    module=$(basename "$list" .classes)
    if [[ -s $plan/$1/$module.tally ]]; then
      read -r ok bad left_out <"$plan/$1/$module.tally"
      passed=$((passed + ok)) ran=$((ran + ok + bad)) skipped=$((skipped + left_out))
      ((bad == 0)) || fail "$bad in $module ($1)" "$bad"
    else
      ran=$((ran + 1))
      fail "the JVM of $module ended without a result ($1)"
    fi
  done
  for crash in "$plan/$1"/hs_err_*.log; do
    [[ -e $crash ]] && cp "$crash" "$root/target/" && echo "A JVM crashed: see target/${crash##*/}"
  done
}

# score_strictly NAME...: as score, where a skip is a failure, and so is running nothing. A pattern may pick a test
# that is meant for one driver only.
score_strictly() {
  local name total=0
  for name; do
    score "$name"
    total=$((total + ran))
    ((skipped == 0)) || fail "$skipped skipped ($name); use @OnlyOn to limit a test" "$skipped"
    ((ran > 0)) || [[ -n $pattern ]] || fail "no test ran ($name)"
  done
  ((total > 0)) || [[ -z $pattern ]] || fail "no test ran ($*)"
}

run_here() {
  mkdir "$plan/$1" && "$root/scripts/run-tests" "$plan" "$plan/$1"
}

# start_guest NAME OPTION...: runs the plan in the background. The guest starts in its results folder, the only one that
# it can write through to. So it reads the checkout from its page cache, and cannot disturb another guest.
start_guest() {
  local name=$1 limit=1800
  [[ -z $long ]] || limit=14400
  mkdir "$plan/$name"
  env -C "$plan/$name" "$root/lab/rdma-vm" --timeout "$limit" "${@:2}" -- \
    "$root/scripts/run-tests" "$plan" "$plan/$name" > >(sed -u "s/^/[$name] /") 2>&1 &
  guests+=($!)
}

await_guests() {
  wait "${guests[@]}"
  guests=()
}

host_tests() {
  make_plan host '!rdma & !wire' || return 0
  run_here host
  score host
  ((skipped == 0)) || omissions+=("$skipped of the host tests")
}

device_tests() {
  make_plan RDMA 'rdma & !wire' || return 0
  run_here device
  score_strictly device
}

# Side by side, since an emulated guest takes one host thread.
lab_tests() {
  local driver
  make_plan RDMA 'rdma & !wire' && have_lab 'the RDMA tests' || return 0
  for driver in "${drivers[@]}"; do start_guest "$driver" --driver "$driver"; done
  await_guests
  score_strictly "${drivers[@]}"
}

# Each guest's half of a test counts as one.
wire_tests() {
  local driver host names=()
  make_plan wire wire && have_lab 'the wire tests' || return 0
  for driver in "${drivers[@]}"; do
    for host in 1 2; do
      start_guest "$driver-$host" --driver "$driver" --wire "$plan/$driver" --host "$host"
      names+=("$driver-$host")
    done
    await_guests
  done
  score_strictly "${names[@]}"
}
