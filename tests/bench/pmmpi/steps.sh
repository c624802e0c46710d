# shellcheck shell=bash
# Sourced by ../run.sh, in an empty folder.
MPIR_CVAR_NUM_CLIQUES=2 "$(cmake_setting "$BUILD" MPIEXEC_EXECUTABLE)" -n 2 \
    "$BUILD/bin/pmmpi-simulate-cray" "$BUILD/tests/bin/bench_pmmpi"

zone=sys/class/powercap/intel-rapl:0
mkdir -p "$zone"
echo package-0 >"$zone/name"
echo 1000000 >"$zone/energy_uj"
echo 262143328850 >"$zone/max_energy_range_uj"
on_rapl=(env PMMPI_SYSFS_ROOT="$PWD/sys" PMMPI_SOURCE=powercap)

run=("$BUILD/bin/pmmpi-run" -o sampled.out --quiet --)
for ranks in 1 64; do
    sampled=("$(cmake_setting "$BUILD" MPIEXEC_EXECUTABLE)" -n "$ranks" "${run[@]}"
        "$BUILD/tests/bin/bench_sampling")
    "$BUILD/bin/pmmpi-simulate-cray" -- "${sampled[@]}" "a simulated Cray" 9
    "${on_rapl[@]}" "${sampled[@]}" "simulated RAPL" 1
    PMMPI_SOURCE=model "${sampled[@]}" "the model" 1 /proc/stat
    "${on_rapl[@]}" "$BUILD/tests/bin/pmmpi_without_pidfds" "${sampled[@]}" \
        "simulated RAPL without pidfds" 1
done
"$BUILD/bin/pmmpi-simulate-cray" -- "${run[@]}" "$BUILD/tests/bin/bench_phase" "a simulated Cray"
"${on_rapl[@]}" "${run[@]}" "$BUILD/tests/bin/bench_phase" "simulated RAPL"
"$BUILD/bin/pmmpi-simulate-cray" -- "$BUILD/tests/bin/bench_start" "${run[@]}" true

"$(cmake_setting "$BUILD" HPCPROBES_TEST_PYTHON)" "$ROOT/tests/bench/pmmpi/bench_energy_report.py" \
    "$BUILD/bin/pmmpi-report"
