# shellcheck shell=bash
# Sourced by ../run.sh, in an empty folder.
if [[ -x $BUILD/tests/bin/traffic_kernel ]]; then
    python=$(cmake_setting "$BUILD" HPCPROBES_TEST_PYTHON)
    "$python" "$ROOT/tests/bench/traffic/bench_traffic.py" "$BUILD"
    PYTHONPATH=$ROOT/tools/python "$python" "$ROOT/tests/bench/traffic/bench_verdicts.py" "$BUILD"
else
    echo "traffic: skipped, as it needs the exact back end"
fi
