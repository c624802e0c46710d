# shellcheck shell=bash
# libroofline's part of the demo. Sourced by ../demo.sh, in the folder for its output.

# The roofs go under the demo's folder, which leaves the user's cache as it was.
roofline_run() {
    XDG_CACHE_HOME=$PWD/cache OMP_PROC_BIND=true "$PREFIX/bin/roofline-run" --two-pass "$@"
}

profile_unchanged_program() {
    heading "libroofline: the loops of a program that has no regions in it"
    roofline_run --keep before -o loops.html -- "$EXAMPLES/roofline/plate"
    heading "libroofline: the same program with the slowest loop's order swapped"
    quietly roofline_run --keep after -- "$EXAMPLES/roofline/plate_by_rows"
    "$PREFIX/bin/roofline-report" --compare before after -o change.html
}

chart_kernels() {
    heading "libroofline: five marked kernels against this machine's roofs"
    roofline_run -o roofline.html -o roofline.png -- "$EXAMPLES/roofline/kernels"
}

profile_unchanged_program
chart_kernels
