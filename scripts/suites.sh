# shellcheck shell=bash
# The suites of ./test. Each has a plan, the folder $scratch/SUITE that scripts/run-tests describes, and starts its
# share of the jobs.
# shellcheck disable=SC2154 # ./test sets $root, $scratch, $mode, $drivers, $kernels, $pattern and $long, and score $skipped.

declare -A suite_tags=([host]='!rdma & !wire' [lab]='rdma & !wire' [wire]=wire)

# Their tests need every core to themselves.
solitary_modules=(stress)

# make_plans SUITE...: one JVM for each module lists its classes for all of them.
make_plans() {
  local suite module tags lists
  for suite; do
    tags="(${suite_tags[$suite]}) & !fixture"
    [[ -n $long ]] || tags+=' & !long'
    mkdir "$scratch/$suite" && echo "$tags" >"$scratch/$suite/tags" && echo "$pattern" >"$scratch/$suite/pattern"
  done
  for module in $(modules); do
    [[ -d $root/$module/target/test-classes ]] || continue
    lists=()
    for suite; do lists+=("$(<"$scratch/$suite/tags")" "$scratch/$suite/$module.classes"); done
    test_runner "$module" "${quick_start[@]}" -- list "$pattern" target/test-classes "${lists[@]}" ||
      fail "listing the tests of $module"
  done
}

# planned PLAN: prints the modules that have tests in it, those with the most classes first.
planned() {
  local list
  for list in "$1"/*.classes; do
    if [[ -s $list ]]; then echo "$(wc -l <"$list") $(basename "$list" .classes)"; fi
  done | sort -rn | awk '{ print $2 }'
}

# A lab that is unavailable is no failure yet: see have_lab.
prepare_lab() {
  local kernel
  for kernel in "${kernels[@]}"; do "$root/lab/rdma-vm" --kernel "$kernel" --prepare || return 0; done
  touch "$scratch/lab-is-ready"
}

# have_lab WHAT: records that WHAT cannot run, if so. Only a developer's full run may go without.
have_lab() {
  [[ -e $scratch/lab-is-ready ]] && return
  if [[ ${CI:-} == true || $mode != everything ]]; then
    fail "$1 could not run: the lab is unavailable"
  else
    omit "$1 did not run: the lab is unavailable"
  fi
  return 1
}

# prepare_guests: gets ready what the guests will run.
prepare_guests() {
  [[ -e $scratch/lab-is-ready && -n $(planned "$scratch/lab")$(planned "$scratch/wire") ]] || return 0
  locked make_bundle || return
  # A guest has no network to fetch Kafka and Spark from.
  [[ -s $scratch/lab/integration.classes ]] || return 0
  in_root "$JAVA_HOME/bin/java" "${quick_start[@]}" \
    -cp "integration/target/classes:$(<"$root/integration/target/test-classpath")" io.farwire.integration.Application
}

run_on_host() {
  "$root/scripts/run-tests" "$scratch/host" "$scratch/host/host" "$1"
  score "$scratch/host" host "$1"
  ((skipped == 0)) || omit "$skipped of the host tests of $1"
}

start_host_tests() {
  local module
  mkdir -p "$scratch/host/host"
  for module in $(planned "$scratch/host"); do
    [[ " ${solitary_modules[*]} " == *" $module "* ]] || job "$module" run_on_host "$module"
  done
}

run_solitary_tests() {
  local module
  await_jobs
  for module in "${solitary_modules[@]}"; do
    [[ -s $scratch/host/$module.classes ]] && job "$module" run_on_host "$module"
    await_jobs
  done
}

# Alone, and one module after another, since the tests count the device's resources.
run_on_device() {
  local plan=$scratch/lab modules
  mapfile -t modules < <(planned "$plan")
  mkdir "$plan/device" && "$root/scripts/run-tests" "$plan" "$plan/device" "${modules[@]}"
  score_strictly "$plan" device "${modules[@]}"
}

# run_in_guest PLAN NAME OPTION...: the guest starts in its results folder, the only one that it can write through to.
# So it reads the checkout from its page cache, and cannot disturb another guest.
run_in_guest() {
  local plan=$1 results=$1/$2 limit=1800 modules
  [[ -z $long ]] || limit=14400
  mapfile -t modules < <(planned "$plan")
  mkdir "$results"
  env -C "$results" "$root/lab/rdma-vm" --timeout "$limit" "${@:3}" -- \
    "$root/scripts/run-tests" "$plan" "$results" "${modules[@]}"
  score_strictly "$plan" "$2" "${modules[@]}"
}

# An emulated guest takes one host thread.
start_lab_tests() {
  local driver kernel
  [[ -n $(planned "$scratch/lab") ]] && have_lab 'the RDMA tests' && bundle_plan "$scratch/lab" || return 0
  for kernel in "${kernels[@]}"; do
    for driver in "${drivers[@]}"; do
      job "$driver $kernel" run_in_guest "$scratch/lab" "$driver-$kernel" --driver "$driver" --kernel "$kernel"
    done
  done
}

# run_on_wire DRIVER KERNEL: each guest's half of a test counts as one.
run_on_wire() {
  local plan=$scratch/wire host
  for host in 1 2; do
    labelled "host $host" run_in_guest "$plan" "$1-$2-$host" --driver "$1" --kernel "$2" \
      --wire "$plan/$1-$2" --host "$host" &
  done
  wait
}

# Two guests share a lane, as one mostly waits for the other.
start_wire_tests() {
  local driver kernel
  [[ -n $(planned "$scratch/wire") ]] && have_lab 'the wire tests' && bundle_plan "$scratch/wire" || return 0
  for kernel in "${kernels[@]}"; do
    for driver in "${drivers[@]}"; do job "$driver $kernel wire" run_on_wire "$driver" "$kernel"; done
  done
}
