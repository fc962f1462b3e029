# shellcheck shell=bash
# The modules and their tests. The caller sets $root to the checkout.
: "${root:?}"

# For a JVM that is emulated, or that lives for a second.
# shellcheck disable=SC2034 # The scripts that source this file use it.
quick_start=(-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData)

# Prints the modules that the root pom names, in its order.
modules() {
  sed -n 's:.*<module>\(.*\)</module>.*:\1:p' "$root/pom.xml"
}

# test_runner MODULE JVM_FLAG... -- ARGUMENT...: the testkit's TestRunner, in that module.
test_runner() (
  local target=$root/$1/target flags=()
  cd "$root/$1" && shift || exit
  while [[ $1 != -- ]]; do flags+=("$1") && shift; done
  [[ ! -e src/test/jvm-options ]] || flags+=(@src/test/jvm-options)
  exec "$JAVA_HOME/bin/java" "${flags[@]}" -cp "$target/test-classes:$target/classes:$(<"$target/test-classpath")" \
    io.farwire.testkit.TestRunner "${@:2}"
)
