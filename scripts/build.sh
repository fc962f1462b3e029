# shellcheck shell=bash
# Building with Maven, for ./farwire and ./test. The caller sets $root to the checkout.
: "${root:?}"

# shellcheck source=scripts/jdk.sh
source "$root/scripts/jdk.sh"

cli_folder=$root/farwire-cli/target/farwire/farwire
cli_archive=$root/farwire-cli/target/farwire.tar.gz

# is_current STAMP PATH...: whether nothing under the paths has changed, come or gone since the stamp.
is_current() {
  [[ -e $1 && -z $(find "${@:2}" -newer "$1" -print -quit 2>/dev/null) ]]
}

cli_is_current() {
  [[ -d $cli_folder ]] && is_current "$cli_archive" "$root"/{pom.xml,scripts/jdk.sh} "$root"/farwire-*/{pom.xml,src/main}
}

project_version() {
  sed -n '/<version>/{s:.*<version>\(.*\)</version>.*:\1:p;q;}' "$root/pom.xml"
}

# maven ARGUMENT...: Maven on the JDK 25, in the current folder, silent unless it fails.
maven() {
  local log
  if ! type -P mvn >/dev/null; then
    echo "farwire: building takes Maven 3.8.7 or later, and mvn is not on PATH. On Debian: apt-get install maven" >&2
    return 1
  fi
  # Not --quiet, which hides the warnings that fail a lint build.
  log=$(MAVEN_OPTS="--sun-misc-unsafe-memory-access=allow --enable-native-access=ALL-UNNAMED ${MAVEN_OPTS:-}" \
    mvn --batch-mode --no-transfer-progress "$@" 2>&1 </dev/null) && return
  grep -v '\[INFO\]' <<<"$log" >&2
  return 1
}

# locked COMMAND...: runs it while no other build of this checkout runs.
locked() (
  exec 9<"$root/.mvn"
  if type -P flock >/dev/null; then flock 9; fi
  "$@"
)

# package STAMP ARGUMENT...: runs Maven, then dates the stamp and the archive at its start, so that an edit made
# meanwhile still counts as new.
package() (
  local stamp=$1 started
  shift
  cd "$root" && started=$(mktemp) || exit
  trap 'rm -f "$started"' EXIT
  # Unlinked rather than overwritten: a running farwire still has these jars open.
  rm -rf "$stamp" "$cli_archive" "$cli_folder"
  maven "$@" && touch -r "$started" "$cli_archive" "$stamp"
)
