# shellcheck shell=bash
# What the project's scripts share: installing packages, and building. To be sourced.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$ROOT/build

# Debian 12's packages for a purpose.
packages_for() {
    case $1 in
    build) echo cmake make gcc libc6-dev gfortran libhwloc-dev libpapi-dev mpich libmpich-dev \
        libelf-dev libdw-dev libjansson-dev python3 python3-numpy python3-matplotlib
        [[ $(uname -m) != x86_64 ]] || echo libzydis-dev libzycore-dev ;;
    test) echo libcmocka-dev python3-pytest gdb g++ clang libomp-dev pkgconf locales python3-pip \
        python3-setuptools python3-wheel openmpi-bin libopenmpi-dev netpipe-mpich2 \
        libopenblas0-openmp libopenblas0-pthread git dpkg-dev file slurmctld slurmd slurm-client \
        python3-mpi4py lammps lammps-examples hpcc libhdf5-mpich-dev graphviz chromium \
        chromium-driver python3-selenium man-db environment-modules valgrind ccache
        [[ $(uname -m) != x86_64 ]] || echo gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user ;;
    sanitize) echo libclang-rt-dev llvm ;;
    bench) echo likwid linux-perf ;;
    lint) echo git clang-format clang-tidy flake8 mypy python3-typeshed shellcheck ;;
    esac
}

is_debian() {
    grep -qsx 'ID=debian' /etc/os-release
}

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "There is no sudo here. Have root run: $*" >&2
        return 1
    fi
}

# need_packages PURPOSE...: installs what is missing on Debian, and lists what is needed elsewhere.
need_packages() {
    local purpose package needed=() missing=()
    for purpose in "$@"; do
        for package in $(packages_for "$purpose"); do
            needed+=("$package")
            is_installed "$package" || missing+=("$package")
        done
    done
    if ((${#missing[@]} == 0)); then
        return
    elif ! is_debian; then
        echo "This isn't Debian, so nothing is installed. You need what Debian calls:" >&2
        echo "  ${needed[*]}" >&2
        return
    fi
    echo "Installing ${missing[*]}" >&2
    as_root apt-get update -qq >&2
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# build_suite [CMAKE_OPTION...]: configures and builds everything in $BUILD.
# shellcheck disable=SC2120
build_suite() {
    (cd "$ROOT" && cmake --preset default "$@")
    cmake --build "$BUILD" --parallel "$(nproc)"
}

# run_tests PRESET [CTEST_OPTION...]: two for each core and one more, as many tests mostly sleep.
run_tests() {
    local preset=$1 python
    shift
    # The programs write no bytecode, and the tests start them hundreds of times.
    python=$(cmake_setting "$BUILD" HPCPROBES_TEST_PYTHON 2>/dev/null) || true
    [[ -z $python ]] || "$python" -m compileall -q "$ROOT/tools/python/hpcprobes"
    (cd "$ROOT" && ctest --preset "$preset" --parallel $((2 * $(nproc) + 1)) "$@")
}

# list_skipped_tests BUILD_FOLDER: ctest shows neither their reasons, nor those in a pytest file.
list_skipped_tests() {
    grep '^SKIPPED' "$1/Testing/Temporary/LastTest.log" || echo "No test was skipped."
}

# cmake_setting BUILD_FOLDER NAME: a value from CMake's cache.
cmake_setting() {
    sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt"
}
