# shellcheck shell=sh
# Runs chains.py with python3, and with each interpreter that GPULOG_TEST_PYTHONS lists.
. "$SOURCE/tests/support/script.sh"

driver=$BUILD/lib/liborigin_driver.so
sanitizer=$(ldd "$driver" | awk '/lib[at]san/ { print $3 }')
for python in python3 ${GPULOG_TEST_PYTHONS:-}; do
  python=$("$python" -c 'import sys; print(sys.executable)')
  LD_PRELOAD=$sanitizer ASAN_OPTIONS=detect_leaks=0 "$python" "$here/chains.py" "$driver" ||
    fail "with $python"
done
