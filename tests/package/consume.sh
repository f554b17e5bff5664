# shellcheck shell=sh
# What the package tests share: a copy of consumer/ outside the checkout, and ways to build and run it.
. "$SOURCE/tests/support/script.sh"
cp -r "$here/consumer" .

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  "$@" >output 2>&1 || fail "$*:$(echo && cat output)"
}

# install_and_move BUILD: leaves the installed tree in $prefix.
install_and_move() {
  quietly "$CMAKE" --install "$1" --prefix "$work/first"
  mv first "$prefix"
}
prefix=$work/moved

# build_consumer FOLDER OPTION...
build_consumer() {
  quietly "$CMAKE" -S consumer -DCMAKE_CUDA_ARCHITECTURES=75-virtual -B "$@"
  quietly "$CMAKE" --build "$1"
}

# logs_from_host FOLDER DUMP PROGRAM...: each writes a log that the reader and DUMP read back.
logs_from_host() {
  folder=$1 dump=$2
  shift 2
  for program; do
    rm -f host.gpulog
    GPULOG_DEVICES=none GPULOG_FILE=host.gpulog "$folder/$program"
    [ "$("$folder/read" host.gpulog)" = "host 1" ] || fail "$program's log has other messages"
    [ "$("$dump" --pattern '{message}' host.gpulog)" = "host 1" ] || fail "$dump shows other text"
  done
}

# needs FILE: the libraries that it names are left in `needed`.
needs() {
  readelf --dynamic "$1" | grep NEEDED >needed
}
