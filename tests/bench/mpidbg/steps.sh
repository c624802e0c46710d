# shellcheck shell=bash
# Sourced by ../run.sh, in an empty folder.
"$BUILD/tests/bin/bench_mpidbg"
"$BUILD/tests/bin/bench_large"
"$(cmake_setting "$BUILD" HPCPROBES_TEST_PYTHON)" "$ROOT/tests/bench/mpidbg/bench_break.py" "$BUILD"
HPCPROBES_BUILD_DIR=$BUILD "$(cmake_setting "$BUILD" HPCPROBES_TEST_PYTHON)" \
    "$ROOT/tests/bench/mpidbg/bench_why.py"
