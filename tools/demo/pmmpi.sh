# shellcheck shell=bash
# libpmmpi's part of the demo. Sourced by ../demo.sh, in the folder for its output.

# The same work on one thread and on all of them, three times each.
compare_settings() {
    local threads
    seq 1500000 | shuf >numbers.txt
    for _ in 1 2 3; do
        for threads in 1 "$(($(nproc) > 2 ? $(nproc) : 2))"; do
            env "$@" "$PREFIX/bin/pmmpi-run" -o sort.out --quiet --label "parallel=$threads" -- \
                sort -n --parallel="$threads" -o /dev/null numbers.txt
        done
    done
    rm numbers.txt
    "$PREFIX/bin/pmmpi-report" --compare sort.out -o comparison.html -o comparison.png
}

report_energy() {
    local sources settings=() origin="this node's counters"
    heading "libpmmpi: what this node can measure"
    sources=$("$PREFIX/bin/pmmpi-run" --list-sources)
    echo "$sources"
    if [[ $sources == *"logs nothing."* || $sources == *"(an ESTIMATE)"* ]]; then
        settings=(PMMPI_SOURCE=model)
        origin="a model, as an ESTIMATE"
    fi

    heading "libpmmpi: a program that marks its own steps, with energy from $origin"
    env "${settings[@]}" "$MPIEXEC" -n 2 "$EXAMPLES/pmmpi/heat" heat.out
    "$PREFIX/bin/make_ascii_log_file.py" heat.out 12
    cat heat.out.ascii

    heading "libpmmpi: an unchanged MPI program, with energy from $origin"
    env "${settings[@]}" "$MPIEXEC" -n 2 "$PREFIX/bin/pmmpi-run" -o pi.out -- "$EXAMPLES/pmmpi/pi"
    "$PREFIX/bin/pmmpi-report" pi.out -o energy.html -o energy.png

    heading "libpmmpi: which of two settings of sort uses less energy, by $origin"
    compare_settings "${settings[@]}"
}

report_energy
