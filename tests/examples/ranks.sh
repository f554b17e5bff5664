# shellcheck shell=sh
# Two ranks under mpirun keep their logs apart, with %r and without, and the logs merge.
. "$SOURCE/tests/support/script.sh"

"$BUILD/bin/require_gpu"
command -v mpirun >/dev/null || missing mpirun
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

GPULOG_FILE=with-%r mpirun -n 2 "$BUILD/bin/hello"
GPULOG_FILE=without.gpulog mpirun -n 2 "$BUILD/bin/hello" 2>said
contains said without.rank0.gpulog
for logs in 'with-0 with-1' 'without.rank0.gpulog without.rank1.gpulog'; do
  # shellcheck disable=SC2086
  "$BUILD/bin/gpulog-dump" --pattern 'rank {rank}: {message}' $logs >merged
  [ "$(sort -u merged | wc -l)" = 8 ] || fail "$logs do not hold four records of each rank"
  contains merged 'rank 0: half of 3 is 1.5'
  contains merged 'rank 1: half of 3 is 1.5'
done
