# shellcheck shell=sh
# No call lets a warp's lanes drift apart, on any architecture that this nvcc knows. docs/ring.md
# says where ptxas adds a YIELD to the kernel's own code.
. "$SOURCE/tests/support/script.sh"

PATH=$(dirname "$CUDACXX"):$PATH
command -v nvdisasm >/dev/null || skip "there is no nvdisasm"

# yielding CUBIN: lists the kernels that have a YIELD or a NANOSLEEP. A call that is about to stop
# the kernel may.
yielding() {
  nvdisasm --print-code "$1" >code
  contains code ATOMG
  awk '/^\.text\./ { kernel = substr($1, 7) } /^[.$][^L]/ { place = $1 }
    /YIELD|NANOSLEEP/ && place !~ /device4fail/ { print kernel }' code | sort -u
}

# check PTX CODE: finds only the kernel that is there to be found.
check() {
  echo "$1 for sm_$2"
  ptxas -arch="sm_$2" "$1" -o kernels.cubin
  yielding kernels.cubin >found
  echo sleeping: | diff -u - found
}

codes=$("$CUDACXX" --list-gpu-code | sed -nE 's/^sm_([7-9].|1..)$/\1/p' | sort -n)
oldest=$(echo "$codes" | head -n 1)
for virtual in "$oldest" 80 90 90a; do
  nvcc -arch="compute_$virtual" -ptx "$here/each_call.cu" -o "straight_$virtual.ptx"
  nvcc -arch="compute_$virtual" -ptx "$here/each_call.cu" -o "loop_$virtual.ptx" -DLOOP
  # A module has printf too, for when it is unseen. Only a writer that is called can stand beside that.
  attached=$([ "$virtual" = 90 ] || echo -DGPULOG_ATTACHED)
  nvcc -arch="compute_$virtual" -ptx "$here/each_call.cu" -o "module_$virtual.ptx" -DLOOP \
    -DGPULOG_MODULE ${attached:+"$attached"}
done
for code in $codes 90a; do
  case $code in
  7?) virtual=$oldest ;;
  8?) virtual=80 ;;
  90a) virtual=90a ;;
  *) virtual=90 ;;
  esac
  check "straight_$virtual.ptx" "$code"
  [ "${code%a}" -lt 90 ] || check "loop_$virtual.ptx" "$code"
  [ "${code%a}" -lt 90 ] || check "module_$virtual.ptx" "$code"
done
# As the driver compiles the README's -arch=sm_75 for a newer GPU.
check "straight_$oldest.ptx" 90
check "loop_$oldest.ptx" 90
check "module_$oldest.ptx" 90

nvcc -arch=sm_90 -cubin -G "$here/each_call.cu" -o debug.cubin
yielding debug.cubin >found
echo sleeping: | diff -u - found

# generated CODE CALLS_WRITER COUNT: no YIELD in the generated kernels that must rejoin.
generated() {
  PYTHONPATH=$SOURCE/tests/generated python3 -B -c "
from kernels import PRELUDE, Kernel
print(PRELUDE, *(one.source() for one in map(Kernel, range($3)) if one.must_rejoin($2)))" >generated.cu
  nvcc -arch="sm_$1" -cubin -w generated.cu
  yielding generated.cubin >found
  diff -u /dev/null found
}
generated 90 True 30
generated 90a False 30

# These kernels' own loops do part their warps, and the parts may meet again within the writer. Each
# has a position and a mask of its own, so neither may go unchecked into a uniform register.
# parted SEED FLAG...
parted() {
  PYTHONPATH=$SOURCE/tests/generated python3 -B -c "
from kernels import PRELUDE, Kernel
print(PRELUDE, Kernel($1).source())" >parted.cu
  seed=$1
  shift
  nvcc -ptx -w "$@" parted.cu
  ptxas -arch=sm_90 parted.ptx -o parted.cubin
  [ "$(yielding parted.cubin)" = "kernel$seed:" ] || fail "its warps no longer part"
  ! grep -E 'UIMAD.WIDE.U32 UR[0-9]+, UR[0-9]+, UR' code || fail "a position is in uniform registers"
  ! grep -E '\*/ +BRA.DIV UR' code || fail "one mask stands for all lanes"
}
parted 7 -arch="compute_$oldest"
parted 7 -arch="compute_$oldest" -DGPULOG_MODULE
parted 376 -arch=compute_80 -DGPULOG_MODULE
