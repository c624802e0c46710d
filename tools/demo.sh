#!/usr/bin/env bash
# Installs missing packages, builds and installs the suite under build/demo, and shows each library
# at work on the examples.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

demo=$BUILD/demo
prefix=$demo/prefix
examples=$demo/examples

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
    heading "Building and installing into $prefix"
    quietly cmake -S "$ROOT" -B "$demo/suite" -DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX="$prefix"
    quietly cmake --build "$demo/suite" --parallel "$(nproc)" --target install
    for library in roofline pmmpi mpidbg; do
        quietly cmake -S "$ROOT/examples/$library" -B "$examples/$library" \
            -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH="$prefix" \
            -DMPI_C_COMPILER="$(cmake_setting "$demo/suite" MPI_C_COMPILER)"
        quietly cmake --build "$examples/$library"
    done
}

sample_kernels() {
    heading "libroofline: three kernels, core by core"
    OMP_PROC_BIND=true "$examples/roofline/kernels" kernels.txt
    cat kernels.txt
}

log_job() {
    local job=("$mpiexec" -n 2 "$examples/pmmpi/heat" heat.out)
    if [[ -r /sys/cray/pm_counters/energy ]]; then
        heading "libpmmpi: an MPI job on this node's counters"
    else
        heading "libpmmpi: a real MPI job on SIMULATED counters, as this is no Cray"
        job=("$prefix/bin/pmmpi-simulate-cray" -- "${job[@]}")
    fi
    "${job[@]}"
    "$prefix/bin/make_ascii_log_file.py" heat.out 12
    cat heat.out.ascii
}

show_types() {
    heading "libmpidbg: the datatypes of a running MPI program"
    local line
    coproc job { exec "$mpiexec" -n 2 "$examples/mpidbg/particles" 3; }
    local launcher=$!
    read -r -t 60 line <&"${job[0]}"
    echo "$line"
    "$prefix/bin/mpidbg" types --pid "${line##* }"
    echo
    "$prefix/bin/mpidbg" type particle --pid "${line##* }"
    wait "$launcher"
}

need_packages build
rm -rf "$demo/output"
mkdir -p "$demo/output"
build_and_install
mpiexec=$(cmake_setting "$demo/suite" MPIEXEC_EXECUTABLE)
cd "$demo/output"
sample_kernels
log_job
show_types
heading "The files are in $PWD"
