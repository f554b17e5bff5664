# shellcheck shell=sh
# The harness for tests that are shell scripts. Each starts in an empty folder of its own, and
# gpulog_add_script_test sets SOURCE, BUILD, CC, CXX, CUDACXX, CUDA_INCLUDE, CMAKE and CUTLASS.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
  echo "$here/${0##*/}: FAILED: $*" >&2
  exit 1
}

skip() {
  echo "skipped: $*" >&2
  exit 77
}

# missing TOOL: a skip, but a failure where all GPU tests are required.
missing() {
  [ "${GPULOG_REQUIRE_GPU:-}" != 1 ] || fail "there is no $1"
  skip "there is no $1"
}

# shown_in PAGE FILE...: the page has each of their lines.
shown_in() {
  page=$1
  shift
  for file in "$SOURCE/$page" "$@"; do [ -s "$file" ] || fail "$file is empty"; done
  ! grep -vxFf "$SOURCE/$page" "$@" || fail "$page does not show those lines"
}

# contains FILE TEXT
contains() {
  grep -qF -- "$2" "$1" || fail "$1 lacks \"$2\":$(echo && head -n 60 "$1")"
}

# lacks FILE TEXT
lacks() {
  [ -f "$1" ] || fail "there is no $1"
  ! grep -F -- "$2" "$1" || fail "$1 has \"$2\""
}

# refused COMMAND...: it must fail. What it said is left in `said`.
refused() {
  ! "$@" >said 2>&1 || fail "this succeeded: $*"
}

# For ThreadSanitizer. A running kernel may see either filter, as docs/architecture.md says.
allow_filters_to_change() {
  printf 'race:%s\n' gl_bind_filters device::is_on >"$work/intended"
  export TSAN_OPTIONS="${TSAN_OPTIONS:-} suppressions=$work/intended"
}

# The compilers, with the checkout's headers and with warnings as errors.
strict() {
  "$@" -I"$SOURCE/include" -I"$SOURCE/device" -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror
}

c11() {
  strict "$CC" -std=c11 "$@"
}

cxx() {
  strict "$CXX" -std=c++17 "$@"
}

# It compiles for sm_80 and as C++17 unless told otherwise.
nvcc() {
  case " $* " in *" -arch="* | *" -gencode="*) ;; *) set -- -arch=sm_80 "$@" ;; esac
  case " $* " in *" -std="*) ;; *) set -- -std=c++17 "$@" ;; esac
  "$CUDACXX" -I"$SOURCE/include" -I"$SOURCE/device" -Wno-deprecated-gpu-targets \
    -Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Werror "$@"
}
