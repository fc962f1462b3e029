# shellcheck shell=bash
# The launcher's half of 'farwire run'. A JVM checks the options and exits, and then this shell becomes the command, which
# so has the launcher's process id, descriptors and signals. A variable set outside a subshell could overwrite one of the
# user's, so its name starts with farwire_.
: "${farwire_lib:?}"

# Prints what RunCommand writes to descriptor 3: the shell code that sets the variables and leaves the command in "$@".
check_options() (
  # These are meant for the user's program. A heap size or a debugger's port would do harm here.
  unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS "${!FARWIRE_@}"
  require_java java
  exec "$JAVA_HOME/bin/java" -Xmx64m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Dlauncher.script=/dev/fd/3 \
    -cp "$farwire_lib/*" io.farwire.cli.Main "$@" </dev/null
)

# Prints JAVA_TOOL_OPTIONS with the agent in front, since another agent may open a socket and so fix the provider.
options_with_agent() {
  local jars=("$farwire_lib"/farwire-nio-*.jar) quote='"'
  if [[ $JAVA_TOOL_OPTIONS == *-javaagent:*farwire-nio-*.jar* ]]; then
    printf %s "$JAVA_TOOL_OPTIONS"
  elif [[ ${jars[0]} == *=* ]]; then
    echo "farwire: Java cannot load an agent from a path with '=' in it. Move ${farwire_lib%/lib} elsewhere." >&2
    return 1
  else
    # The JVM knows both kinds of quote, and no escape.
    printf '"-javaagent:%s" --enable-native-access=ALL-UNNAMED%s' "${jars[0]//$quote/$quote\'$quote\'$quote}" \
      "${JAVA_TOOL_OPTIONS:+ $JAVA_TOOL_OPTIONS}"
  fi
}

exec_or_explain() {
  if [[ ! -x $(type -P -- "$1") ]]; then
    echo "farwire: Cannot run $1: it is not an executable file, or not on PATH." >&2
    exit 1
  fi
  exec -- "$@"
}

# With no Java that Farwire could run on, a command after -- still runs.
exec_plainly() {
  while (($# > 1)); do
    if [[ $1 == -- ]]; then
      echo "farwire: found no JDK 25 or later, so $2 runs on plain NIO. Install one and set JAVA_HOME." >&2
      exec_or_explain "${@:2}"
    fi
    shift
  done
}

become_command() {
  (find_java java) || exec_plainly "$@"
  { farwire_script=$(check_options "$@" 3>&1 >&4); } 4>&1
  [[ -n $farwire_script ]] || exit 0 # It was --help.
  eval "$farwire_script"
  JAVA_TOOL_OPTIONS=$(options_with_agent)
  export JAVA_TOOL_OPTIONS
  exec_or_explain "$@"
}
