# shellcheck shell=sh
# Under redirect_printf.cuh a kernel's printf goes to the log, and the host's to stdout.
. "$SOURCE/tests/support/script.sh"

"$BUILD/bin/require_gpu"
printf 'host 1.5 wide 1\nboth 2\n' >expected

GPULOG_FILE=redirect.gpulog "$BUILD/bin/redirect" >printed
diff -u expected printed
"$BUILD/bin/gpulog-dump" redirect.gpulog >replayed
printf 'plain 1\nglobal\nstandard text\nforwarded 1.500000\nnamed 4\nportable 5\n' |
  diff -u - replayed
"$BUILD/bin/gpulog-dump" --format jsonl --head 1 redirect.gpulog >first
for fact in redirect.cu '"kernel"' '"line":39'; do
  contains first "$fact"
done

# A call that is filtered out still has its side effects.
GPULOG_LEVEL=off "$BUILD/bin/redirect" >printed
diff -u expected printed
