#!/usr/bin/env bash
# Builds and runs the benchmarks: all of them, or those in the folders named, as in
#   tests/bench/run.sh roofline pmmpi
# Files go to a folder under TMPDIR, which should be a real disk.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/../../tools/setup.sh"

if (($# == 0)); then
    set -- roofline profile traffic roofs report pmmpi mpidbg
fi
need_packages build test bench
build_suite >&2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for folder in "$@"; do
    mkdir "$scratch/$folder"
    # shellcheck source=/dev/null
    (cd "$scratch/$folder" && source "$ROOT/tests/bench/$folder/steps.sh")
    # Some write hundreds of megabytes, whose writing back would be timed in what follows.
    rm -rf "${scratch:?}/$folder"
    sync
done
