# shellcheck shell=bash
# Finds Java 25 or later. It starts no JVM to ask, since every launch pays for this search.

# Where ./test puts a JDK on a machine that has none.
private_jdk=${XDG_CACHE_HOME:-${HOME:-}/.cache}/farwire/jdk

# use_java FOLDER TOOL: exports FOLDER as JAVA_HOME if it is new enough and has TOOL.
use_java() {
  local line version='^JAVA_VERSION="([0-9]+)'
  [[ -x $1/bin/$2 && -r $1/release ]] || return 1
  while read -r line; do
    if [[ $line =~ $version ]] && ((BASH_REMATCH[1] >= 25)); then
      export JAVA_HOME=$1
      return
    fi
  done <"$1/release"
  return 1
}

# find_java java|javac: tries JAVA_HOME, then PATH, then the usual folders.
find_java() {
  local tool folder
  [[ -n ${JAVA_HOME:-} ]] && use_java "$JAVA_HOME" "$1" && return
  tool=$(type -P "$1") && tool=$(readlink -f "$tool") && use_java "${tool%/bin/*}" "$1" && return
  for folder in /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* /opt/java/* /opt/*jdk* \
    /Library/Java/JavaVirtualMachines/*/Contents/Home /opt/homebrew/opt/openjdk*/libexec/openjdk.jdk/Contents/Home \
    "${HOME:-}"/.sdkman/candidates/java/* "${HOME:-}"/.jdks/* "$private_jdk/lib/jvm"; do
    use_java "$folder" "$1" && return
  done
  return 1
}

require_java() {
  find_java "$1" && return
  echo "farwire: found no JDK 25 or later in JAVA_HOME, on PATH or in the usual folders. Install one and set JAVA_HOME." >&2
  exit 1
}
