# shellcheck shell=sh
# What a call costs a kernel: nothing once removed, few registers, and never a stalled wgmma.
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

# Up to 32 registers cost a kernel no occupancy.
for code in 75 80 90 90a; do
  nvcc -arch=sm_$code -cubin --resource-usage "$here/saxpy.cu" 2>"sm_$code"
  contains "sm_$code" ' 0 bytes spill stores'
  grep -qE 'Used ([12].|3[0-2]) registers' "sm_$code" || fail "$(cat "sm_$code")"
done

# Sites share their registers and their stack, in a loop too. ptxas picks a kernel's count of
# registers in steps of about 8.
resources_of() {
  nvcc -cubin --resource-usage -DLOOP "$here/each_call.cu" "$@" 2>&1 |
    awk '/Compiling entry/ { name = $7; stack = "" } /stack frame/ && stack == "" { stack = $1 }
      /Used [0-9]+ registers/ { print name, $5, stack }' | sort
}
for code in 75 90; do
  resources_of -arch=sm_$code >one
  resources_of -arch=sm_$code -DFOUR | join one - | tee counts
  contains counts plain
  awk '$4 > $2 + 8 || $5 > $3 + 16' counts | diff -u /dev/null -
done

# nvcc 13.0 can give a variable in the kernel's own frame the place of a live one, so no site has any.
for code in 75 90 90a; do
  nvcc -arch=compute_$code -ptx "$here/each_call.cu"
  ! sed -n '/\.entry/,/^}/p' each_call.ptx | grep local_depot || fail "a frame for sm_$code"
done

# The built-in printf shows that this loop is one that ptxas would serialize.
for log in printf gpulog gpulog_error gpulog_printf; do
  nvcc -gencode=arch=compute_90a,code=sm_90a -cubin --resource-usage -DLOG=$log "$here/wgmma.cu" 2>$log
  [ $log = printf ] || lacks $log serialized
done
contains printf serialized
nvcc -gencode=arch=compute_90a,code=sm_90a -cubin --resource-usage -DCOLLECT "$here/wgmma.cu" 2>spans
lacks spans serialized
nvcc -gencode=arch=compute_90a,code=sm_90a -cubin --resource-usage -DGPULOG_MODULE -DGPULOG_ATTACHED \
  -DLOG=gpulog "$here/wgmma.cu" 2>module
lacks module serialized
nvcc -arch=compute_90a -ptx -DGPULOG_MODULE -DCOLLECT "$here/wgmma.cu" -o unseen.ptx
contains unseen.ptx __assertfail

# Collected spans lie in the kernel's own frame, however little is inlined.
for flag in -O3 -G -Xcicc=-O0 -Xcicc=-O1 -Ofc=max; do
  [ $flag != -Ofc=max ] || "$CUDACXX" --help | grep -q Ofast-compile || continue
  nvcc -arch=compute_90a -ptx -DCOLLECT $flag "$here/wgmma.cu" -o spans.ptx
  awk '/^(\.[a-z]+ )?\.(func|entry)/ { owner = $0 } /\.b8 gpulog_local/ { print owner }' spans.ptx >owner
  contains owner .entry
done
