#!/usr/bin/env bash
# Installs missing packages, builds the suite in build/, and runs its tests, but for those that
# compile it all again in other ways.
# Arguments go to CMake, as in: tools/test.sh -DMPI_C_COMPILER=/opt/mpich/bin/mpicc
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

need_packages build test
build_suite "$@"
run_tests default --label-exclude rebuilds
list_skipped_tests "$BUILD"
