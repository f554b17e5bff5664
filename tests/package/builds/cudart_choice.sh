# shellcheck shell=sh
# Neither library changes which cudart a program gets.
. "$SOURCE/tests/support/script.sh"

for library in static gpulog; do
  readelf --dynamic "$BUILD/bin/refused_${library}_with_static_cudart" >static
  lacks static libcudart
  readelf --dynamic --symbols --wide "$BUILD/bin/refused_${library}_with_shared_cudart" >shared
  contains shared '[libcudart.so'
  ! grep -v ' UND ' shared | grep -w cudaGetLastError || fail "a static cudart got in as well"
done
