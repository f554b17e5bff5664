# shellcheck shell=sh
# pip installs the last commit from a git URL, and it works outside the checkout.
. "$SOURCE/tests/package/consume.sh"

url=git+file://$SOURCE@$(git -C "$SOURCE" rev-parse HEAD)
PATH=${CUDACXX%/*}:$PATH

python3 -m venv environment
quietly environment/bin/pip install "$url"

include=$(environment/bin/python -c 'import gpulog; print(gpulog.include_dir())')
libraries=$(environment/bin/python -c 'import gpulog; print(*gpulog.link_flags())')
# shellcheck disable=SC2086
"$CC" consumer/host.c -o host -I"$include" $libraries
GPULOG_DEVICES=none GPULOG_FILE=host.gpulog ./host

environment/bin/gpulog-dump host.gpulog >text
contains text 'host 1'
environment/bin/python "$here/read.py" host.gpulog
environment/bin/gpulog-run --devices none ./host >text
contains text 'host 1'
