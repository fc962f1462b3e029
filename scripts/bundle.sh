# shellcheck shell=bash
# An emulated guest takes most of a minute to start a JVM and warm it up. So the modules that can share a JVM there are
# packed into one jar, and the host loads and links their classes ahead of time. To scripts/run-tests, the result is one
# more module, named 'bundle'.
# shellcheck disable=SC2154 # ./test sets $root and $tests_built, and modules.sh and build.sh the rest.

# In the order that their tests run. Any other module gets a JVM of its own.
bundled_modules=(testkit farwire-verbs farwire-core examples farwire-micrometer farwire-cli farwire-netty)

# Host tests that between them use most of what the guests' tests use.
# shellcheck disable=SC2016 # Nested classes.
rehearsed=(io.farwire.internal.transport.rdma.SimulatedLinkTest io.farwire.testkit.ChildTest
  'io.farwire.contract.HostContractTest$'{Connecting,Sending,LargeMessages,Requests,Grants,RemoteMemory})

make_bundle() {
  is_current "$bundle/built" "$tests_built" "$root"/scripts/{bundle,modules}.sh && return
  rm -rf "$bundle" && mkdir -p "$bundle" && pack_classes && list_jars >"$bundle/classpath" &&
    quietly rehearse_tests && quietly rehearse_command && touch "$bundle/built"
}

pack_classes() {
  local module classes=$bundle/classes
  mkdir "$classes"
  for module in "${bundled_modules[@]}"; do
    cp -R "$root/$module"/target/{classes,test-classes}/. "$classes" || return
  done
  # The command's logger would take the warnings that other tests look for.
  rm -f "$classes"/{module-info.class,META-INF/services/java.lang.System\$LoggerFinder}
  "$JAVA_HOME/bin/jar" "${quick_start[@]/#/-J}" --create --no-compress --file "$bundle/bundle.jar" -C "$classes" . &&
    rm -r "$classes"
}

# Every JVM reads the index of every jar, so this leaves out the large ones that only host tests use: the fuzzer's,
# the architecture rules', and Arrow's, which the examples bring.
list_jars() {
  local module
  {
    echo "$bundle/bundle.jar"
    for module in "${bundled_modules[@]}"; do
      [[ $module == examples ]] || { tr : '\n' <"$root/$module/target/test-classpath" && echo; }
    done | grep -vE '/target/[^/]*$|/(jazzer|archunit)-[0-9][^/]*$'
  } | awk 'NF && !seen[$0]++' | paste -sd :
}

rehearse_tests() {
  test_runner bundle "${rehearsal_flags[@]}" "-XX:AOTCacheOutput=$bundle/tests.aot" -- \
    run '!rdma & !wire & !long' '' "$bundle/rehearsal.tally" "${rehearsed[@]}"
}

# ./farwire has a class path of its own, so it needs a cache of its own.
rehearse_command() (
  local farwire=$cli_folder/bin/farwire line receiver
  mkdir "$bundle/inbox"
  exec {receiver}< <(JAVA_OPTS=${quick_start[*]} timeout 120 "$farwire" receive 127.0.0.1:0 --into "$bundle/inbox" --once 2>&1)
  while read -r line <&"$receiver" && [[ $line != 'listening on '* ]]; do echo "$line"; done
  cd "$bundle" && JAVA_OPTS="${rehearsal_flags[*]} -XX:AOTCacheOutput=command.aot" \
    "$farwire" send classpath --to "${line#listening on }" --json
)

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" && false; }
}

# bundle_plan PLAN: moves the classes of the bundled modules to the bundle. False if that could not be made.
bundle_plan() {
  local module
  [[ -e $bundle/built ]] || return
  for module in "${bundled_modules[@]}"; do
    if [[ -e $1/$module.classes ]]; then cat "$1/$module.classes" && rm "$1/$module.classes"; fi
  done >"$1/bundle.classes"
}
