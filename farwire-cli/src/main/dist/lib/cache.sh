# shellcheck shell=bash
# The JDK's ahead-of-time cache, which farwire-make-cache writes and the launcher only reads. The JVM runs what is in a
# cache unverified, and some builds do so even when the jars have changed since. So the checks here are our own.
# shellcheck disable=SC2034 # The scripts that source this file use its variables.
: "${farwire_lib:?}"

farwire_caches=$farwire_lib/cache

# A cache fits only a JVM with the same access, and the same jars in the same order. Java's own wildcard would take
# them in the file system's order, which a copy need not keep.
farwire_jars=("$farwire_lib"/*.jar)
printf -v farwire_class_path '%s:' "${farwire_jars[@]}"
farwire_jvm=(--enable-native-access=ALL-UNNAMED -cp "${farwire_class_path%:}")

# Machine code in a cache can crash another model of CPU, and hosts share folders and images.
farwire_portable=(-XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching)

# The JVM does without a cache that is damaged or does not suit this machine, and would say so on standard output.
# Replaying the cache's profiles keeps the compiler busy with code that a short command does not run often.
farwire_reading=("${farwire_portable[@]}" -XX:+VerifySharedSpaces '-Xlog:aot*=off,cds*=off' -XX:-AOTReplayTraining)

# Prints the path of the cache for this build of the JDK and these jars. Their times count too: the JVM refuses a cache
# for those, and then starts more slowly than if it had been given none.
cache_path() {
  local sum
  sum=$({ cat "$JAVA_HOME/release" "${farwire_jars[@]}" && stat -Lc %Y "${farwire_jars[@]}"; } | cksum) &&
    echo "$farwire_caches/${sum/ /-}.aot"
}

# writable_by_others PATH: prints whichever of it and the folders above it a user other than root and this one could
# change. In a sticky folder such as /tmp, nobody can replace what another user owns.
writable_by_others() {
  local path=$1 paths=(/)
  while [[ -n $path ]]; do
    paths+=("$path")
    path=${path%/*}
  done
  find "${paths[@]}" -prune \( ! -user 0 ! -user "$EUID" -o \( -perm -020 -o -perm -002 \) ! \( -type d -perm -1000 \) \) -print
}

# Adds the cache to $farwire_jvm, if there is one that fits and can be trusted.
use_cache() {
  local cache exposed
  [[ -d $farwire_caches ]] && cache=$(cache_path) && [[ -f $cache && -r $cache ]] || return 0
  exposed=$(writable_by_others "$cache") && [[ -z $exposed ]] || return 0
  farwire_jvm+=("-XX:AOTCache=$cache" "${farwire_reading[@]}")
} 2>/dev/null
