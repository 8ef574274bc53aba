/** A log file is closed after this many writes of at most `BLOCK_BYTES`, and the last three are kept: 12 MB at most. */
const BLOCKS = 2048;
const BLOCK_BYTES = 2048;

/**
 * The shell script that stands above each app, given the instance's folder and the command. It records the exit
 * status and bounds the log whether or not a server is running, in a millisecond and a megabyte where Node would take
 * forty of each. `dd` passes on each write as it comes, unlike `head` or `split`. If the disk is full, output is
 * dropped, so that the app never blocks.
 */
export const SUPERVISOR = `
_folder=$1; shift
trap : TERM
{ trap : TERM; "$@" 2>&1; echo $? >"$_folder/exit"; } | {
  trap '' TERM
  PATH=/usr/bin:/bin:$PATH
  n=0
  while :; do
    if dd bs=${BLOCK_BYTES} count=${BLOCKS} >>"$_folder/log.$n"; then
      [ -s "$_folder/log.$n" ] || break
      rm -f "$_folder/log.$((n - 2))"
      n=$((n + 1))
    else
      [ $(dd bs=65536 count=1 | wc -c) -gt 0 ] || break
    fi
  done
}`;
