#!/usr/bin/env bash
# Runs millrace.Driver, after fetching Flink and compiling the sources beside this script if this is
# their first use. Millrace carries this folder inside it, and unpacks it into its cache.
set -euo pipefail

here=$(dirname "$0")
cache=$(dirname "$here")
scratch=$1
shift

fetch() {
  local installer
  installer=$(command -v micromamba mamba conda "$cache/micromamba" | head -n 1 || true)
  if [[ -z $installer ]]; then
    echo "Flink is fetched with micromamba, mamba or conda. Install one, or set FLINK_HOME." >&2
    exit 1
  fi
  printf 'NFetching Flink and a JDK into %s, once.\0' "$1"
  rm -rf "$1"
  "$installer" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
    apache-flink-libraries=2.2 openjdk=25 python=3.14 >&2
  touch "$1/.complete"
}

exec 9>"$cache/flink.lock"
flock 9
if [[ -z ${FLINK_HOME:-} ]]; then
  prefix=$cache/flink-2.2
  [[ -e $prefix/.complete ]] || fetch "$prefix"
  FLINK_HOME=$prefix/lib/python3.14/site-packages/pyflink
  JAVA_HOME=$prefix/lib/jvm
fi
tools=${JAVA_HOME:+$JAVA_HOME/bin/}
jars=("$FLINK_HOME"/lib/{flink-dist,log4j}*.jar)
if [[ ! -e ${jars[0]} ]]; then
  echo "FLINK_HOME is $FLINK_HOME, which has no lib/flink-dist*.jar." >&2
  exit 1
fi
libraries=$(IFS=:; echo "${jars[*]}")
jar=$here/millrace-$(basename "${jars[0]}")
if [[ ! -e $jar ]]; then
  # For Java 17, which is what Flink's own images and most clusters run.
  "${tools}javac" --release 17 -proc:none -nowarn -cp "$libraries" -d "$here/classes" \
    "$here"/millrace/*.java >&2
  "${tools}jar" --create --file "$jar.new" -C "$here/classes" . >&2
  mv "$jar.new" "$jar"
fi
exec 9>&-

# This JVM only copies bytes, so the quick compiler and the plain collector cost it least.
LC_ALL=C.UTF-8 exec "${tools}java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmn64m -XX:-UsePerfData \
  -XX:+DisplayVMOutputToStderr -Xlog:disable -Djava.io.tmpdir="$scratch" \
  -Dorg.apache.logging.log4j.level=WARN -cp "$jar:$libraries" millrace.Driver "$jar" "$@"
