# shellcheck shell=bash
# Sourced by ../run.sh, in an empty folder.
"$BUILD/tests/bin/bench_roofline"
if [[ -x $BUILD/tests/bin/bench_exact ]]; then
    OMP_NUM_THREADS=1 "$BUILD/tests/bin/bench_exact"
    "$(cmake_setting "$BUILD" HPCPROBES_TEST_PYTHON)" \
        "$ROOT/tests/bench/roofline/bench_interpreter.py" "$BUILD/lib/libroofline.so"
else
    echo "exact: skipped, as it needs the exact back end and OpenBLAS"
fi
