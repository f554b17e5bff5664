# shellcheck shell=sh
# Native callers in words, for each way to build a program.
. "$SOURCE/tests/support/script.sh"
command -v addr2line >/dev/null || skip "there is no addr2line"

driver=$BUILD/lib/liborigin_driver.so
sanitizer=$(ldd "$driver" | awk '/lib[at]san/ { print $3 }')

# says PATTERN...: each line of `said` matches its pattern.
says() {
  [ "$(wc -l <said)" = $# ] || fail "there are not $# lines in: $(cat said)"
  for pattern; do
    read -r line
    echo "$line" | grep -qxE "$pattern" || fail "\"$line\" is not \"$pattern\""
  done <said
}

run() {
  env LD_LIBRARY_PATH="$BUILD/lib" LD_PRELOAD="$sanitizer" "$@" >said
}

at='(program.cu:|line )' # some versions of addr2line lose the file
"$CC" -c "$here/runtime.c"
for level in 0 2; do
  nvcc -g -O$level -c "$here/program.cu"
  "$CXX" program.o runtime.o "$driver" -o program
  run ./program
  says "${at}16 in step, from ${at}33 in main" \
    "${at}9 in (model::layer::)?forward, from ${at}17 in step, from ${at}33 in main" \
    "${at}24 in (from_lambda::)?operator, from ${at}2[67] in from_lambda, from ${at}34 in main"
  strip --strip-debug program
  run ./program
  says 'step, from main' 'model::layer::forward, from step, from main' \
    '(from_lambda::operator, from )?from_lambda, from main'
done

addresses='program\+0x[0-9a-f]+(, from program\+0x[0-9a-f]+)*'
run PATH=/nowhere ./program
says "$addresses" "$addresses" "$addresses"
strip program
run ./program
says "$addresses" "$addresses" "$addresses"

# The two have the same code, and come to lie at the same address.
for name in one two; do
  echo "const void *launch(void); const void *run(void) { return launch(); }" >$name.c
  "$CC" -g -shared -fPIC -Wl,--build-id $name.c -o $name.so
done
"$CC" -I"$SOURCE/tests" "$here/plugins.c" "$driver" -ldl -o plugins
run ./plugins ./one.so ./two.so ./one.so true
says 'one.c:1 in run, from main' 'two.c:1 in run, from main' 'one.c:1 in run, from main'
run ./plugins ./one.so 'cp two.so one.so'
says 'one.so\+0x[0-9a-f]+, from main'
