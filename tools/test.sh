#!/usr/bin/env bash
# Installs missing packages, builds the suite in build/, and runs its tests.
# Arguments go to CMake, as in: tools/test.sh -DMPI_C_COMPILER=/opt/mpich/bin/mpicc
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

need_packages build test
build_suite "$@"
run_tests default
list_skipped_tests "$BUILD"
