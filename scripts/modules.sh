# shellcheck shell=bash
# The modules and their tests. The caller sets $root to the checkout.
# shellcheck disable=SC2034 # The scripts that source this file use its variables.
: "${root:?}"

# See bundle.sh.
bundle=$root/target/bundle

# For a JVM that is emulated, or that lives for a second.
quick_start=(-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData)

# For a JVM that writes a cache for a guest, or reads one. The host's machine code would not run on the emulated CPU.
rehearsal_flags=("${quick_start[@]}" -XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching)

# Emulation slows the compiler more than the interpreter, and the host's tests have verified the classes.
guest_flags=("${rehearsal_flags[@]}" -XX:CompileThresholdScaling=10 -XX:-BytecodeVerificationRemote)

# Prints the modules that the root pom names, in its order, but for the bill of materials, which has no code.
modules() {
  sed -n 's:.*<module>\(.*\)</module>.*:\1:p' "$root/pom.xml" | grep -vx bom
}

# test_runner MODULE JVM_FLAG... -- ARGUMENT...: the testkit's TestRunner, in that module, and with the flags in its
# src/test/jvm-options.
test_runner() (
  local target=$root/$1/target jvm=(-ea --enable-native-access=ALL-UNNAMED) classpath
  if [[ $1 == bundle ]]; then
    cd "$bundle" && classpath=$(<classpath) || exit
  else
    cd "$root/$1" && classpath=$target/test-classes:$target/classes:$(<"$target/test-classpath") || exit
  fi
  [[ ! -e src/test/jvm-options ]] || jvm+=(@src/test/jvm-options)
  while shift && [[ $1 != -- ]]; do jvm+=("$1"); done
  exec "$JAVA_HOME/bin/java" "${jvm[@]}" -cp "$classpath" io.farwire.testkit.TestRunner "${@:2}"
)
