# shellcheck shell=sh
# examples/service.cu stays within its file limit, with flat memory, while its level is changed from
# outside. SERVICE_SECONDS says how long it runs. With "simulated", the stand-in for CUDA plays it.
. "$SOURCE/tests/support/script.sh"
PATH=$BUILD/bin:$PATH

if [ "${1:-}" = simulated ]; then
  export GPULOG_RESCUE="$BUILD/bin/simulated_rescue" GPULOG_RING=4M
  allow_filters_to_change
  set -- test_machine_production --serve
else
  require_gpu
  set -- "$BUILD/bin/service"
fi
limit=1048576
GPULOG_FILE=run.gpulog GPULOG_FILE_LIMIT=$limit GPULOG_CONTROL=control "$@" 2>said &
service=$!
trap 'kill $service 2>/dev/null || true; rm -rf "$work"' EXIT

now_ms() { date +%s%3N; }
memory_kib() { awk '$1 == "VmRSS:" { print $2 }' "/proc/$service/status"; }

# await COMMAND...: it measures the log meanwhile.
largest=0
await() {
  deadline=$(($(now_ms) + 60000))
  until "$@"; do
    [ "$(now_ms)" -lt $deadline ] || fail "this never held: $*: $(cat said)"
    kill -0 $service || fail "the service has ended: $(cat said)"
    size=$(stat -c %s run.gpulog* 2>/dev/null | awk '{ sum += $1 } END { print sum + 0 }')
    [ "$size" -le "$largest" ] || largest=$size
    sleep 0.02
  done
}

is_past() { [ "$(now_ms)" -ge "$1" ]; }
shows_debug() { tail -n 4 followed | grep -q '^debug'; }
shows_info() { [ "$(tail -n 4 followed | grep -c '^info .*answered')" -ge 3 ]; }

# switch_to LEVEL: the time is from the edit to the follower's line.
slowest=0
switch_to() {
  edited=$(now_ms)
  echo "level=$1" >control
  await "shows_$1"
  took=$(($(now_ms) - edited))
  [ $took -le $slowest ] || slowest=$took
}

await test -s run.gpulog
: >followed
gpulog-dump --follow --thread 0 --pattern '{level} <{kernel}> <{marks}> {message}' run.gpulog \
  >followed 2>complaints &
follower=$!
await shows_info

# The first round is where buffers reach their size.
began=$(now_ms) rounds=0
while [ $rounds -lt 2 ] || [ -e run.gpulog.part000001 ] || [ "$(echo run.gpulog*)" = run.gpulog ] ||
  ! is_past $((began + ${SERVICE_SECONDS:-4} * 1000)); do
  switch_to debug
  await is_past $(($(now_ms) + 1000))
  switch_to info
  rounds=$((rounds + 1))
  [ $rounds -gt 1 ] || first_kib=$(memory_kib)
done
last_kib=$(memory_kib)
kill $service
wait $service || fail "the service failed: $(cat said)"
wait $follower || fail "the follower failed: $(cat complaints)"

# Thread 0's lines are such as: debug <score> <request=7> request 7: item 0 scores 0.65
awk '$4 != "request" { next }
  $3 != "<request=" $5 + 0 ">" || ($2 != "<score>" && $2 != "<>") { wrong++ }
  $1 == "debug" { debug = 1; next }
  { wrong += $5 != count++; named += $2 == "<score>"; runs += debug && !before }
  { before = debug; debug = 0 }
  END { print count + 0, runs + 0, named + 0, wrong + 0 }' followed >counts
read -r requests stretches named mislabelled <counts
gpulog-dump --pattern '{message}' run.gpulog >kept 2>notes
echo "ran for $(($(now_ms) - began)) ms: $requests requests, $named with their kernel's name"
echo "level: $((2 * rounds)) edits; the slowest showed after $slowest ms"
echo "log: at most $largest of $limit bytes, in" run.gpulog*
echo "kept: $(grep -c '^request' kept) records; $(head -n 1 kept)"
echo "memory: $first_kib KiB after the first round, $last_kib KiB after the last"

lacks said gpulog
[ "$largest" -le $limit ] || fail "the log passed its limit"
[ "$(cat run.gpulog* | wc -c)" -le $limit ] || fail "the log ends above its limit"
contains kept 'earlier records were rotated away'
contains kept "request $((requests - 1)) is answered"
[ "$mislabelled" = 0 ] || fail "$mislabelled records are missing or mislabelled: $(head followed)"
[ $((2 * named)) -gt "$requests" ] || fail "most records lack their kernel's name"
[ "$stretches" = $rounds ] || fail "debug was on $stretches times, not $rounds"
# A sanitizer keeps what is freed.
grep -q '^GPULOG_SANITIZE:.*=.' "$BUILD/CMakeCache.txt" ||
  [ $((last_kib - first_kib)) -le 16384 ] || fail "its memory has grown"
