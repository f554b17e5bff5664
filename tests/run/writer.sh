# shellcheck shell=sh
# The writer of gpulog-run keeps to what its callers have set aside, on every architecture.
. "$SOURCE/tests/support/script.sh"

PATH=$(dirname "$CUDACXX"):$PATH
command -v nvdisasm >/dev/null || skip "there is no nvdisasm"
writer=$BUILD/src/run/hooks/writer.fatbin

for code in $("$CUDACXX" --list-gpu-code | sed -nE 's/^sm_(75|80|87|90|1.0)$/\1/p'); do
  "$BUILD/bin/run_patch" "$writer" "$code" >writer.cubin
  nvdisasm writer.cubin >code
  contains code .text.gpulog_vprintf
  grep -A 2 '^.text.gpulog_vprintf:' code | grep -q ' BRA ' || fail "sm_$code starts with no branch"
  grep -A 2 'MOV R8, R0 ;' code | tail -n 2 | xargs | grep -qE ' (IADD3?|VIADD|BMOV|ISETP)[ .].* BRA ' ||
    fail "sm_$code does not take R0, run an instruction that may move, and go back"
  grep -A 2 '  MOV R9, R0 ;' code | tail -n 2 | xargs | grep -qE ' (IADD3?|VIADD|BMOV|ISETP)[ .].* BRA ' ||
    fail "sm_$code does not do so for an assert"
  ! sed -n '/^.text.gpulog_vprintf:/,/\.section/p' code | grep NANOSLEEP || fail "sm_$code sleeps"
  ! grep -E 'c\[0x[1-9]|YIELD|\bR(2[4-9]|[3-9][0-9]|[12][0-9][0-9])\b' code || fail "sm_$code"
  frame=$(grep -A 9 EIATTR_FRAME_SIZE code | grep -oE '0x0000[0-9a-f]{4}' | sort | tail -n 1)
  [ $((frame > 0 && frame <= 256)) = 1 ] || fail "sm_$code has a frame of $frame bytes"
done
