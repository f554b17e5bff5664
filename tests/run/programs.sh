# shellcheck shell=sh
# What gpulog-run does for a program that only knows printf.
. "$SOURCE/tests/run/common.sh"

lines() {
  [ "$(wc -l <"$1")" = "$2" ] || fail "$1 has $(wc -l <"$1") lines, and not $2: $(head -n 5 "$1")"
}

case $1 in
unchanged)
  prints same >plain
  gpulog-run prints same | diff -u plain -
  gpulog-run prints query | head -n 1 >printed
  contains printed 'device hello 1'
  gpulog-run prints host_node >printed
  printf '%s\n' 'device hello 1' 'host node' 'device hello 1' 'host node' \
    'device hello 1' 'host node' | diff -u - printed
  taken prints capture
  taken prints reset
  taken env CUDA_MODULE_LOADING=EAGER prints same
  gpulog-run prints crowded >printed
  lines printed 64
  ;;
harmless)
  for case in rejoin stack no_stack queue; do
    taken harmless $case
  done
  # The gate is in a file of its own, so that nothing is set up for it.
  cat >gate.cu <<'END'
#include <cstdlib>
__global__ void gate(volatile int *flag) {
  for (long long start = clock64(); !*flag && clock64() - start < 4000000000;) {}
  *flag = 2;
}
void print();
int main() {
  volatile int *flag;
  cudaMallocHost(&flag, 4), *flag = 0;
  gate<<<1, 1>>>(flag);
  print();
  if (*flag) abort();
  *flag = 1;
  return cudaDeviceSynchronize();
}
END
  printf '%s\n' '__global__ void k() { printf("device\n"); }' 'void print() { k<<<1, 1>>>(); }' >print.cu
  "$CUDACXX" -arch=native -include cstdio gate.cu print.cu -o eager
  taken env CUDA_MODULE_LOADING=EAGER ./eager
  ;;
formats)
  prints formats_on_host >expected
  gpulog-run prints formats | diff -u expected -
  gpulog-run --join prints pieces | awk 'NF == 3 && $1 == $2 && $2 == $3' | sort -u >whole
  lines whole 16384
  gpulog-run prints made_up | awk '$1 == "late" || ($1 + 0 == $2 && $3 == "whole")' | sort -u >whole
  lines whole 179200
  ;;
flood)
  gpulog-run --ring 1M prints flood 8 | sort -u >printed
  lines printed 2097152
  [ "$(gpulog-run prints flood 30 | (sleep 6 && wc -l))" = 7864320 ] || fail "a paused reader lost lines"
  gpulog-run --block 3 --thread 0-31 --prefix prints flood 1 >printed
  lines printed 32
  contains printed '[gpu0 block 3 thread 31] i=799 step: 0 x = 399.500000'
  gpulog-run --level error --file run.gpulog prints flood 2
  gpulog-dump --level info --where 'nonfinite and step == 1' run.gpulog >printed
  echo 'i=77 step: 1 x = nan' | diff -u - printed
  gpulog-run --level off prints flood 1 >printed
  lines printed 0
  ;;
endings)
  for how in fault assert; do
    refused gpulog-run prints "$how"
    [ "$(grep -c '^device last words' said)" = 64 ] || fail "after $how: $(cat said)"
    contains said 'a kernel failed while it ran'
    grep -A 1 -e 'the latest last' -e kernel: said | grep -qE '^    stop$|kernel: stop<<<' || fail "$(cat said)"
  done
  gpulog-run prints exit >printed
  lines printed 64
  gpulog-run prints kill 2>said | cat >printed
  lines printed 64
  gpulog-run --timeout 0.3 prints hang >printed 2>said
  lines printed 64
  contains said 'the GPU is still busy after 0.3 s'
  contains said 'device last words'
  ;;
fallback)
  for program in 'prints same' 'harmless fallback'; do
    $program >plain
    for setting in GPULOG_DEVICES=none GPULOG_FILE=/no/such/log GPULOG_RING=nonsense; do
      # shellcheck disable=SC2086
      gpulog-run --prefix env "$setting" $program 2>said | diff -u plain -
    done
  done
  contains said 'printf stays the built-in one'
  ;;
contexts)
  "$CUDACXX" -arch=native -cubin "$here/contexts.cu" -o code.cubin
  "$CUDACXX" -arch=compute_75 -ptx "$here/contexts.cu" -o code.ptx
  taken run_contexts code.cubin code.ptx
  ;;
logs)
  gpulog-run --pattern '{message}' run_logs >printed
  printf '%s\n' host 'first 0' 'second 0' 'third 0' >expected
  diff -u expected printed
  gpulog-run --pattern '{message}' run_logs own.gpulog >printed
  printf '%s\n' 'first 2' 'second 2' 'third 2' | cat expected - | diff -u - printed
  gpulog-dump --pattern '{message}' own.gpulog >printed 2>said
  printf '%s\n' 'first 1' 'second 1' 'third 1' | diff -u - printed
  ;;
names)
  gpulog-run test_gpu_marks
  ;;
sanitizer)
  command -v compute-sanitizer >/dev/null || missing compute-sanitizer
  gpulog-run --prefix compute-sanitizer --error-exitcode 1 prints crowded >printed 2>&1 ||
    fail "$(head -n 30 printed)"
  contains printed '[gpu0 block 0 thread 95] device odd one'
  compute-sanitizer --error-exitcode 1 gpulog-run --prefix prints formats >printed 2>&1 ||
    fail "$(head -n 30 printed)"
  contains printed '[gpu0 block 0 thread 0] in 3 pieces'
  ;;
ranks)
  command -v mpirun >/dev/null || missing mpirun
  gpulog-run --prefix mpirun --allow-run-as-root --oversubscribe -n 2 prints capture >printed
  contains printed '[gpu0 block 0 thread 0] device hello 1'
  contains printed '[rank1 gpu0 block 0 thread 0] device hello 1'
  ;;
cute)
  [ -d "$CUTLASS" ] || skip "CUTLASS's headers are not in $CUTLASS"
  "$CUDACXX" -std=c++17 -w -arch=native --expt-relaxed-constexpr -I"$CUTLASS" -I"$SOURCE/include" \
    -I"$SOURCE/device" -DGPULOG_DISABLE "$SOURCE/examples/cute.cu" -o cute
  gpulog-run --join ./cute >printed
  lines printed 8
  contains printed '    9.00   11.00   13.00   15.00'
  ;;
esac
