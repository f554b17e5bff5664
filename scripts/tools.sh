# shellcheck shell=sh
# Finds or installs what the other scripts need. They source it from the top of the checkout.
# Debian's packages go to the system, and all else into .toolkit/.
toolkit=$PWD/.toolkit

say() {
  echo "== $*" >&2
}

fail() {
  echo "$0: $*" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# need PACKAGE TEST...: installs Debian's PACKAGE unless the command TEST succeeds.
need() {
  package=$1
  shift
  "$@" >/dev/null 2>&1 && return
  has apt-get || fail "install your system's equivalent of Debian's $package, then run this again"
  say "Installing $package"
  sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  [ -n "${apt_updated:-}" ] || $sudo apt-get update -qq
  apt_updated=yes
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    "$package" >/dev/null
}

# pcre2.h stops with an error unless it is given a width.
has_header() {
  echo "#include <$1>" | cc -E -DPCRE2_CODE_UNIT_WIDTH=8 -
}

need_compilers() {
  need build-essential has c++
  need make has make
  need cmake has cmake
  need python3 has python3
  need zlib1g-dev has_header zlib.h
  need libpcre2-dev has_header pcre2.h
  need libzstd-dev has_header zstd.h
  need liblz4-dev has_header lz4.h
}

# from_conda_forge FOLDER PACKAGE...: installs them in .toolkit/FOLDER.
from_conda_forge() {
  prefix=$toolkit/$1
  shift
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    fail "install micromamba, mamba or conda, to have $1 fetched"
  say "Fetching $1 from conda-forge into .toolkit/"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
}

# fetch_cuda MAJOR: puts that toolkit in .toolkit/cuda-MAJOR. It uses the system's gcc.
fetch_cuda() {
  [ -x "$toolkit/cuda-$1/bin/nvdisasm" ] ||
    from_conda_forge "cuda-$1" "cuda-version=$1.*" cuda-nvcc-impl cuda-cudart-dev \
      cuda-cudart-static cuda-driver-dev cuda-nvrtc-dev cuda-nvdisasm
}

# The newest nvcc on PyPI, in .toolkit/newest. Its wheels lack the name by which cudart is linked.
fetch_newest() {
  newest=$toolkit/newest/nvidia/cu13
  [ -e "$newest/lib/libcudart.so" ] && return
  say "Fetching the newest nvcc into .toolkit/"
  python3 -m pip install --quiet --upgrade --target "$toolkit/newest" nvidia-cuda-nvcc \
    nvidia-cuda-crt nvidia-nvvm nvidia-cuda-runtime nvidia-cuda-cccl nvidia-cuda-nvdisasm
  ln -s libcudart.so.13 "$newest/lib/libcudart.so"
}

# The oldest that gpulog supports, in .toolkit/oldest: CUDA 12.0, and a gcc for RHEL 8's glibc.
fetch_oldest() {
  [ -f "$toolkit/oldest/include/pcre2.h" ] ||
    from_conda_forge oldest cuda-version=12.0 cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static \
      sysroot_linux-64=2.28 gcc_impl_linux-64=12 gxx_impl_linux-64=12 zlib zstd lz4-c pcre2
}

# Debian's cross compiler and emulator, with its zlib and PCRE2 for that processor in .toolkit/aarch64.
need_aarch64() {
  need gcc-aarch64-linux-gnu has aarch64-linux-gnu-gcc
  need libc6-dev-arm64-cross test -d /usr/aarch64-linux-gnu/include
  need qemu-user has qemu-aarch64
  [ -f "$toolkit/aarch64/usr/include/pcre2.h" ] && return
  mkdir -p "$toolkit/aarch64/lists/partial"
  (
    cd "$toolkit/aarch64" || exit
    set -- -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oDir::Cache="$PWD" \
      -oDir::State::Lists="$PWD/lists" -oDir::State::status=/dev/null
    apt-get "$@" update && apt-get "$@" download zlib1g-dev libpcre2-dev &&
      dpkg -x zlib1g-dev_*.deb . && dpkg -x libpcre2-dev_*.deb .
  )
}

# Makes sure that CMake will find an nvcc. CUDA 12 is fetched, since it runs on more drivers.
need_nvcc() {
  if [ -n "${CUDACXX:-}" ] || has nvcc; then
    return
  elif [ -x "${CUDA_HOME:=/usr/local/cuda}/bin/nvcc" ]; then
    PATH=$PATH:$CUDA_HOME/bin
  else
    fetch_cuda 12
    PATH=$PATH:$toolkit/cuda-12/bin
  fi
}

# CUTLASS's headers, which NVIDIA ships in a wheel. Without them a few tests are skipped.
fetch_cutlass() {
  [ -d "$toolkit/cutlass" ] && return
  say "Fetching CUTLASS's headers into .toolkit/"
  python3 -m pip install --quiet --no-deps --no-compile --retries 0 --timeout 20 --upgrade \
    --target "$toolkit/cutlass-wheel" nvidia-cutlass==4.2.0.0 &&
    mv "$toolkit/cutlass-wheel/cutlass_library/source/include" "$toolkit/cutlass" &&
    rm -r "$toolkit/cutlass-wheel"
}

# Not every toolkit has the disassembler. Without it the tests that read machine code are skipped.
need_nvdisasm() {
  PATH=$PATH:$toolkit/nvdisasm/nvidia/cu13/bin
  has nvdisasm && return
  say "Fetching nvdisasm into .toolkit/"
  python3 -m pip install --quiet --no-deps --retries 0 --timeout 20 --upgrade \
    --target "$toolkit/nvdisasm" nvidia-cuda-nvdisasm==13.5.76
}

# need_python REQUIREMENT...: installs them in an environment of ours, and puts that on PATH.
need_python() {
  need python3-venv python3 -c 'import ensurepip'
  [ -x "$toolkit/python/bin/pip" ] || python3 -m venv "$toolkit/python"
  PATH=$toolkit/python/bin:$PATH
  pip install --quiet "$@"
}

# The formatter and linter of the page's script and style.
need_biome() {
  [ -x "$toolkit/biome/bin/biome" ] || from_conda_forge biome biome=2.4.10
  PATH=$PATH:$toolkit/biome/bin
}

# A peer in the benchmark. bench/CMakeLists.txt looks for it there.
fetch_quill() {
  [ -f "$toolkit/quill/include/quill/Backend.h" ] || from_conda_forge quill quill=7.3.0
}

# The page's tests are skipped without it.
need_chromium() {
  need chromium has chromium
}

need_python_tests() {
  need_python pytest pyarrow pandas polars duckdb ipykernel nbclient
}

# configure FOLDER OPTION...: CMake's progress lines are left out, and its warnings are not.
configure() {
  folder=$1
  shift
  cmake -S . -B "$folder" --log-level=NOTICE --no-warn-unused-cli \
    -DPython_EXECUTABLE="$(command -v python3)" "$@"
}

# build FOLDER [TARGET]...
build() {
  folder=$1
  shift
  cmake --build "$folder" --parallel "$(nproc)" ${1:+--target} "$@"
}

# run_tests FOLDER [CTEST_OPTION]...
run_tests() {
  ctest --output-on-failure --no-tests=error --parallel "$(nproc)" --test-dir "$@"
}
