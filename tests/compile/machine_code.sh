# shellcheck shell=sh
# What a call costs a kernel: nothing once removed, and never a call, a stack or a stalled wgmma.
. "$SOURCE/tests/support/script.sh"

# code_of FLAG...: saxpy's machine code.
code_of() {
  nvcc -arch=sm_90 -cubin "$here/saxpy.cu" "$@"
  readelf --hex-dump=.text.saxpy saxpy.cubin 2>/dev/null | grep '^ *0x'
}
code_of -DBARE >bare
code_of -DGPULOG_DISABLE >disabled
code_of -DGPULOG_MIN_LEVEL=GPULOG_LEVEL_WARN >removed
code_of >logging
cmp bare disabled
cmp bare removed
refused cmp bare logging

# CUDA 12's ptxas spills two words at 24 registers. Up to 32 cost a kernel no occupancy.
registers=24
if nvcc --version | grep -q 'release 12'; then
  registers=32
fi
for code in 75 80 90; do
  nvcc -arch=sm_$code -cubin -maxrregcount=$registers --resource-usage "$here/saxpy.cu" 2>"sm_$code"
  contains "sm_$code" ' 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads'
done

# Sites share their registers, in a loop too. ptxas picks a kernel's count in steps of about 8.
registers_of() {
  nvcc -cubin --resource-usage -DLOOP "$here/each_call.cu" "$@" 2>&1 |
    awk '/Compiling entry/ { name = $7 } /Used [0-9]+ registers/ { print name, $5 }' | sort
}
for code in 75 90; do
  registers_of -arch=sm_$code >one
  registers_of -arch=sm_$code -DFOUR | join one - | tee counts
  contains counts plain
  awk '$3 > $2 + 8' counts | diff -u /dev/null -
done

# Only an assert that has failed makes calls, on its way to the trap.
nvcc -ptx "$here/every_call.cu"
! grep -A1 -E '^\s*(@\S+\s+)?call\b' every_call.ptx | grep -vE 'call\.|__assertfail|device4fail|^--' ||
  fail "every_call.ptx has a call"

# The built-in printf shows that this loop is one that ptxas would serialize.
for log in printf gpulog gpulog_error gpulog_printf; do
  nvcc -gencode=arch=compute_90a,code=sm_90a -cubin --resource-usage -DLOG=$log "$here/wgmma.cu" 2>$log
  [ $log = printf ] || lacks $log serialized
done
contains printf serialized
