# Finds Spark on the edge node: bash survey.sh PROFILE SPARK_HOME CONF_DIR VERSION SPYT, any of which may be empty.
# It is bash, as Spark's scripts and most profiles are. The script that loads spark-env.sh follows it.
asked_profile=$1 asked_home=$2 asked_conf=$3 asked_version=$4 asked_spyt=$5
set --
python_package() {
  (cd / && python3 -c "import importlib.util as u; print(u.find_spec('$1').submodule_search_locations[0])" 2>/dev/null)
}
if [ -n "$asked_profile" ]; then
  [ -f "$asked_profile" ] || { echo "there is no profile $asked_profile"; exit; }
  . "$asked_profile"
  set +eu
fi
SPARK_HOME=${asked_home:-$SPARK_HOME}
if [ -z "$SPARK_HOME" ]; then
  found=$(command -v spark-submit) && SPARK_HOME=$(dirname "$(dirname "$(readlink -f "$found")")")
  [ -n "$found" ] && [ -d "$SPARK_HOME/jars" ] || SPARK_HOME=$(python_package pyspark)
fi
if [ -z "$SPARK_HOME" ]; then
  echo "Spark is not in SPARK_HOME, on PATH or in Python's packages; name its home, or a profile that sets it"
  exit
fi
if ! compgen -G "$(printf %q "$SPARK_HOME/jars/spark-core_")*${asked_version:+-$asked_version[!0-9]*}" >/dev/null; then
  echo "$SPARK_HOME does not hold Spark $asked_version"
  exit
fi
export SPARK_HOME
if [ -n "$asked_spyt" ] && [ -z "$asked_conf$SPARK_CONF_DIR" ]; then
  asked_conf=$(python_package spyt)/conf || { echo "YTsaurus needs SPYT among python3's packages there"; exit; }
fi
if [ -n "$asked_conf" ]; then
  [ -d "$asked_conf" ] || { echo "the conf directory $asked_conf does not exist"; exit; }
  export SPARK_CONF_DIR=$asked_conf
  unset SPARK_ENV_LOADED
fi
# A login often has no locale, or the laptop's, which is not installed. Java would turn other letters into `?`.
case $(locale charmap 2>&1) in
  *ANSI_X3.4* | *"Cannot set"*) LC_ALL=$(locale -a 2>/dev/null | grep -iEm 1 '^(C|en_US)\.utf-?8$') && export LC_ALL ;;
esac
