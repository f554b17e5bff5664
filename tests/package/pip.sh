# shellcheck shell=sh
# pip installs the last commit from a git URL and from a wheel, and both work outside the checkout.
. "$SOURCE/tests/package/consume.sh"

url=git+file://$SOURCE@$(git -C "$SOURCE" rev-parse HEAD)
PATH=${CUDACXX%/*}:$PATH

# works_from REQUIREMENT: in a new environment.
works_from() {
  rm -rf environment host.gpulog
  python3 -m venv environment
  quietly environment/bin/pip install "$1"

  include=$(environment/bin/python -c 'import gpulog; print(gpulog.include_dir())')
  libraries=$(environment/bin/python -c 'import gpulog; print(*gpulog.link_flags())')
  # shellcheck disable=SC2086
  "$CC" consumer/host.c -o host -I"$include" $libraries
  GPULOG_DEVICES=none GPULOG_FILE=host.gpulog ./host

  environment/bin/gpulog-dump host.gpulog >text
  contains text 'host 1'
  environment/bin/python "$here/read.py" host.gpulog
}

works_from "$url"

git clone --quiet "$SOURCE" clone
quietly environment/bin/pip wheel --no-deps --wheel-dir wheels ./clone
rm -rf clone
works_from wheels/gpulog-*.whl
