# shellcheck shell=bash
# libmpidbg's part of the demo. Sourced by ../demo.sh, in the folder for its output.

explain_a_hang() {
    heading "libmpidbg: why a job hangs, from the process id of its launcher alone"
    local line answer
    # The launcher's report of being ended is not what is being shown.
    coproc hung_job { exec "$MPIEXEC" -n 2 "$EXAMPLES/mpidbg/solver" 2>/dev/null; }
    local launcher=$!
    read -r -t 60 line <&"${hung_job[0]}"
    echo "$line"
    echo "\$ mpidbg why --job $launcher"
    # On a busy machine the ranks may still be on their way into the deadlock.
    for _ in 1 2 3 4 5; do
        answer=$("$PREFIX/bin/mpidbg" why --job "$launcher") || true
        [[ $answer != *eadlock:* ]] || break
    done
    echo "$answer"
    kill "$launcher"
    wait "$launcher" || true
}

show_types() {
    heading "libmpidbg: the datatypes of a running MPI program"
    local line
    coproc job { exec "$MPIEXEC" -n 2 "$EXAMPLES/mpidbg/particles" 3; }
    local launcher=$!
    read -r -t 60 line <&"${job[0]}"
    echo "$line"
    "$PREFIX/bin/mpidbg" types --pid "${line##* }"
    echo
    "$PREFIX/bin/mpidbg" type particle --pid "${line##* }"
    wait "$launcher"
}

find_the_halo_bug() {
    heading "libmpidbg: a halo exchange whose send and receive types disagree"
    local line pids=()
    # Its ranks fail, and the launcher's report of that is not what is being shown.
    coproc halo_job { exec "$MPIEXEC" -n 2 "$EXAMPLES/mpidbg/halo" 3 2>/dev/null; }
    local launcher=$!
    while ((${#pids[@]} < 2)); do
        read -r -t 60 line <&"${halo_job[0]}"
        echo "$line"
        pids+=("${line##* }")
    done
    echo
    "$PREFIX/bin/mpidbg" comms --pid "${pids[@]}"
    echo
    # It exits with 1, since they don't match.
    "$PREFIX/bin/mpidbg" match 1 column 4 ghost --pid "${pids[@]}" || (($? == 1))
    wait "$launcher" || true
}

explain_a_hang
show_types
find_the_halo_bug
