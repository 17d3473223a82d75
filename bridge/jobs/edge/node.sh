# Runs on the edge node for as long as a connection lasts. $token is set before it.

# Prints the working directory and the private folder in it, each ended by a NUL.
settle() {
  for tool in bash flock setsid tar; do
    command -v "$tool" >/dev/null || { echo "$tool is not installed there" >&2; return 1; }
  done
  cd
  mkdir -p -- "$1"
  CDPATH='' cd -P -- "$1" >/dev/null
  root=$PWD/.sparkbridge-$(id -u)
  (umask 077 && mkdir -p "$root/store" "$root/jobs")
  # It holds code and secrets, and the working directory may be shared.
  [ -O "$root" ] && [ ! -L "$root" ] || { echo "$root belongs to another user" >&2; return 1; }
  chmod 700 "$root"
  find "$root/store" -type f -mtime +30 -exec rm -f {} + || :
  printf '%s\0' "$PWD" "$root"
}

has() {
  if [ -f "$1" ]; then touch "$1" && echo yes; fi
}

# store FILE BYTES takes that many bytes of input, even if it cannot keep them.
store() {
  draft=$1.$token
  head -c "$2" | { cat >"$draft" || cat >/dev/null; }
  [ $(($(wc -c <"$draft"))) -eq "$2" ] || { rm -f "$draft"; return 1; }
  mv -f "$draft" "$1"
}

# begin JOB SETTINGS. A request that is repeated after a lost reply starts nothing.
begin() {
  job=$1
  [ ! -d "$job" ] || exit 0
  mkdir -m 700 "$job"
  exec 9>"$job/lock"
  flock 9
  mkdir "$job/results"
  touch "$job/stdout" "$job/stderr"
  printf %s "$2" >"$job/settings"
}

# place STORED PATH gives the job its own copy, so that it cannot change the store.
place() {
  [ ! -e "$2" ] || { echo "two shipped files would be at $2" >&2; return 1; }
  mkdir -p "${2%/*}"
  (cd "$job" && tar -xf - <"$1")
  mv "$job/content" "$2"
}

own_folder() {
  mkdir -m 700 "$1"
  ln -s "$1" "$job/work"
}

# Everything is dated before the stamp, so that `discard` sees any later change.
seal_folder() {
  find "$job/work/" ! -type l -exec touch -t 200701010000 {} +
  touch -t 200801010000 "$job/stamp"
}

# The supervisor of a short job may end its own group before it returns.
detach() {
  setsid "$@" <&9 >/dev/null 2>&1 9>&- || :
}

# Prints the state, the sizes of the two outputs, whether it was cancelled, and its exit status if it has one.
# A second line names the application in a cluster whose verdict is not known.
report() {
  [ -d "$1" ] || { echo absent; return; }
  cd "$1"
  state=ended
  flock -ns 9 9<lock || [ -e exit ] || state=running
  [ -e cancel ] && fate=cancelled || fate=left
  echo "$state" $(wc -c <stdout) $(wc -c <stderr) "$fate" $(cat exit 2>/dev/null)
  cat in-cluster 2>/dev/null || :
}

pack_results() {
  mkdir -p "$1/results"
  cd "$1/results"
  tar -cf - .
}

# A folder in which the job changed anything is the user's.
discard() {
  if [ -L "$1/work" ]; then
    changed=
    [ ! -e "$1/stamp" ] || changed=$(find "$1/work/" ! -type l -newer "$1/stamp" 2>&1 | head -n 1)
    [ -n "$changed" ] || rm -rf "$(readlink "$1/work")"
  fi
  rm -rf "$1"
}

# A reply is the output, a line with the token and the status, the errors, and a line with the token.
# The first one ends whatever the login printed.
status=0 errors=
while printf '\n%s %s\n%s\n%s\n' "$token" "$status" "$errors" "$token" && IFS= read -r request; do
  # Anything else is the rest of an upload.
  case $request in "$token "*) ;; *) exit 1 ;; esac
  errors=$( (set -e; eval "$(printf %b "${request#* }")") 2>&1 >&3 3>&-)
  status=$?
done 3>&1
