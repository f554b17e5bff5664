# shellcheck shell=sh
# Runs the guide's commands, on the programs that are already built. They print what it shows.
. "$SOURCE/tests/support/script.sh"

"$BUILD/bin/require_gpu"
PATH=$BUILD/bin:$PATH
ln -s "$BUILD/bin/roots" roots
ln -s "$BUILD/bin/graph_training" train
# shellcheck disable=SC2016
sed -n '/^```console$/,/^```$/{/^```/!p}' "$SOURCE/docs/guide.md" >shown
sed -n '/^\$ nvcc /d; s/^\$ //p' shown | sh -e >printed
grep -v '^\$ ' shown | diff -u - printed
contains train.html forward
