# shellcheck shell=sh
# The wheel in dist/ works in a new environment, with no compiler and no toolkit on PATH.
. "$SOURCE/tests/support/script.sh"

set -- "$SOURCE"/dist/gpulog-*-py3-none-manylinux_2_28_x86_64.whl
python3 -m venv environment
PATH=$work/environment/bin environment/bin/pip install --quiet --only-binary :all: "$1"
package=$(environment/bin/python -c 'import gpulog; print(*gpulog.__path__)')
for file in bin/gpulog-rescue include/gpulog/gpulog.cuh licenses/zstd licenses/lz4-c \
  licenses/pcre2; do
  [ -e "$package/$file" ] || fail "the wheel lacks $file"
done
for program in dump doctor run parquet; do
  contains environment/share/man/man1/gpulog-$program.1 SYNOPSIS
done
for file in "$package"/bin/* "$package"/lib/*; do
  readelf --dynamic "$file" | grep PATH | grep -v '\[.ORIGIN[^:]*\]' >paths || true
  [ ! -s paths ] || fail "$file names a folder of this machine: $(cat paths)"
done
soname=libgpulog.so.$(environment/bin/python -c 'import gpulog; print(gpulog.__version__)' | cut -d. -f1,2)
"$CC" "$here/consumer/host.c" -o host -I"$package/include" -L"$package/lib" -l:"$soname" \
  -Wl,-rpath,"$package/lib"

bare() {
  env -i PATH="$work/environment/bin" "$@"
}
bare gpulog-run --devices none --file host.gpulog ./host
bare gpulog-dump host.gpulog >text
contains text 'host 1'
bare python "$here/read.py" host.gpulog
bare gpulog-doctor >said 2>&1 || true
contains said driver

status=0
bare gpulog-run python -c 'import gpulog
with gpulog.capture(devices="none"): exit(7)' || status=$?
[ $status = 7 ] || fail "gpulog-run gave the status $status"
