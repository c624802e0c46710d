#!/usr/bin/env bash
# Builds and runs every benchmark. Files go to a folder under TMPDIR, which should be a real disk.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/../../tools/setup.sh"

need_packages build test
build_suite >&2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$BUILD/tests/bin/bench_roofline"
# Its tables are hundreds of megabytes, whose writing back would be timed in what follows.
rm ./*
sync
MPIR_CVAR_NUM_CLIQUES=2 "$(cmake_setting "$BUILD" MPIEXEC_EXECUTABLE)" -n 2 \
    "$BUILD/bin/pmmpi-simulate-cray" "$BUILD/tests/bin/bench_pmmpi"
"$BUILD/tests/bin/bench_mpidbg"
