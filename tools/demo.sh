#!/usr/bin/env bash
# Installs missing packages, builds and installs the suite under build/demo, and shows each library
# at work on the examples.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

demo=$BUILD/demo
PREFIX=$demo/prefix
EXAMPLES=$demo/examples

heading() {
    printf '\n== %s\n' "$1"
}

quietly() {
    "$@" >"$demo/step.log" 2>&1 || {
        cat "$demo/step.log" >&2
        return 1
    }
}

build_and_install() {
    heading "Building and installing into $PREFIX"
    quietly cmake -S "$ROOT" -B "$demo/suite" -DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX="$PREFIX"
    quietly cmake --build "$demo/suite" --parallel "$(nproc)" --target install
    for library in roofline pmmpi mpidbg; do
        quietly cmake -S "$ROOT/examples/$library" -B "$EXAMPLES/$library" \
            -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH="$PREFIX" \
            -DMPI_C_COMPILER="$(cmake_setting "$demo/suite" MPI_C_COMPILER)"
        quietly cmake --build "$EXAMPLES/$library"
    done
}

need_packages build
rm -rf "$demo/output"
mkdir -p "$demo/output"
build_and_install
MPIEXEC=$(cmake_setting "$demo/suite" MPIEXEC_EXECUTABLE)
cd "$demo/output"
# shellcheck source=tools/demo/mpidbg.sh
source "$ROOT/tools/demo/mpidbg.sh"
# shellcheck source=tools/demo/roofline.sh
source "$ROOT/tools/demo/roofline.sh"
# shellcheck source=tools/demo/pmmpi.sh
source "$ROOT/tools/demo/pmmpi.sh"
heading "The charts, the pages and the other files are in $PWD"
echo "loops.html                        the loops of a program that has no regions"
echo "change.html                       what one change to that program gained"
echo "roofline.html, roofline.png       five kernels under this machine's roofs, with their verdicts"
echo "energy.html, energy.png           where an MPI job's energy went"
echo "comparison.html, comparison.png   which of two settings used less energy"
