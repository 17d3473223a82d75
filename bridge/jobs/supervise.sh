# Runs an application apart from whoever submitted it: sh supervise.sh DIRECTORY COMMAND...
# It leads a process group, and its input is the record's lock, which it holds while the application lives.
directory=$1
shift
exec 9<&0 </dev/null
trap '' HUP
(
  # Cancelling is asked for by a file, so that no one signals a process id that may have been reused.
  (
    trap '' TERM
    until [ -e "$directory/cancel" ] || [ ! -d "$directory" ]; do sleep 0.2; done
    kill -s TERM 0
    sleep 15
    rm -f "$directory/settings"
    kill -s KILL 0
  ) 9<&- &
  trap : TERM
  "$@" >>"$directory/stdout" 2>>"$directory/stderr" 9<&-
  echo $? >"$directory/exit.draft"
  rm -rf "$directory/settings" "$directory/shipment" "$directory/sparkbridge-bundle.jar"
  # A monitor that ends before its cluster's verdict says nothing about the application.
  [ -e "$directory/in-cluster" ] || mv "$directory/exit.draft" "$directory/exit"
  kill -s KILL 0
) &
