# shellcheck shell=bash
# Sourced by ../run.sh, in an empty folder.
"$(cmake_setting "$BUILD" HPCPROBES_TEST_PYTHON)" "$ROOT/tests/bench/report/bench_report.py" \
    "$BUILD/bin/roofline-report"
"$(cmake_setting "$BUILD" HPCPROBES_TEST_PYTHON)" "$ROOT/tests/bench/report/bench_profile.py" \
    "$BUILD/bin"
