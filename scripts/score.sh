# shellcheck shell=bash
# The score of ./test. It lies in files under $scratch, so that any job can add to it.
# shellcheck disable=SC2154 # ./test sets $root, $scratch and $pattern.

begin_score() {
  touch "$scratch"/{passes,failures,omissions}
}

# fail WHAT [COUNT]
fail() {
  echo "${2:-1} $1" >>"$scratch/failures"
}

# omit WHAT
omit() {
  echo "$1" >>"$scratch/omissions"
}

# score PLAN NAME MODULE...: adds up their results in PLAN/NAME, and sets $ran and $skipped.
score() {
  local results=$1/$2 module ok bad left_out failed crash
  ran=0 skipped=0
  for module in "${@:3}"; do
    if [[ -s $results/$module.tally ]]; then
      read -r ok bad left_out <"$results/$module.tally"
      echo "$ok" >>"$scratch/passes"
      ran=$((ran + ok + bad)) skipped=$((skipped + left_out))
      while read -r failed; do fail "$failed, in $module ($2)"; done < <(tail -n +2 "$results/$module.tally")
    else
      ran=$((ran + 1))
      fail "the JVM of $module ended without a result ($2)"
    fi
    for crash in "$results/$module".hs_err_*.log; do
      [[ -e $crash ]] && cp "$crash" "$root/target/" && echo "A JVM crashed: see target/${crash##*/}"
    done
  done
  return 0
}

# score_strictly PLAN NAME MODULE...: as score, where a skip is a failure, and so is running nothing. A pattern may
# pick a test that is meant for the other driver only.
score_strictly() {
  score "$@"
  ((skipped == 0)) || fail "$skipped skipped ($2); use @OnlyOn to limit a test" "$skipped"
  ((ran > 0)) || [[ -n $pattern ]] || fail "no test ran ($2)"
}

sum_of() {
  awk '{ sum += $1 } END { print sum + 0 }' "$scratch/$1"
}

end_score() {
  if [[ -n $pattern ]] && (($(sum_of passes) + $(sum_of failures) == 0)); then fail "no test that matches '$pattern' ran"; fi
  echo "== total: $SECONDS s"
  sed 's/^/!!!! SKIPPED: /' "$scratch/omissions"
  sed 's/^[0-9]*/FAILED:/' "$scratch/failures"
  echo "$(sum_of passes) passed, $(sum_of failures) failed"
  [[ ! -s $scratch/failures ]]
}
