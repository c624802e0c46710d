# shellcheck shell=bash
# Sourced by ../run.sh, in an empty folder.
if command -v lmp >/dev/null; then
    PATH=$BUILD/bin:$BUILD/tests/bin:$PATH python3 "$ROOT/tests/bench/profile/bench_profile.py"
else
    echo "profile: skipped, as it needs LAMMPS (lmp)"
fi
