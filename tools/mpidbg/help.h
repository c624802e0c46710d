/* What the program says about its command line. */
#ifndef MPIDBG_TOOL_HELP_H
#define MPIDBG_TOOL_HELP_H

#define USAGE                                                                                      \
    "usage: mpidbg why [--dot] TARGET...\n"                                                        \
    "       mpidbg stacks TARGET...\n"                                                             \
    "       mpidbg requests [--internal] TARGET...\n"                                              \
    "       mpidbg snapshot -o FOLDER TARGET...\n"                                                 \
    "       mpidbg watch [--after SECONDS] [--kill] -- LAUNCHER...\n"                              \
    "       mpidbg types [--summary] [--since FILE] TARGET...\n"                                   \
    "       mpidbg type HANDLE_OR_NAME [--map] TARGET...\n"                                        \
    "       mpidbg comms [--summary] [--since FILE] [--internal] TARGET...\n"                      \
    "       mpidbg comm HANDLE_OR_NAME TARGET...\n"                                                \
    "       mpidbg match COUNT TYPE TARGET COUNT TYPE [TARGET]\n"                                  \
    "       where TARGET is --job PID, --slurm JOBID, --pid N or --core FILE\n"

#define HELP                                                                                       \
    USAGE "\n"                                                                                     \
          "Says why an MPI job hangs, and explains its datatypes and communicators.\n"             \
          "With several ranks, those that agree are shown together.\n"                             \
          "\n"                                                                                     \
          "  why             say whether the job is in a deadlock, and who waits for whom\n"       \
          "  stacks          show the stacks of all ranks as one tree\n"                           \
          "  requests        list pending sends and receives, and unexpected messages\n"           \
          "  snapshot        save a file for each rank, for why, stacks and requests\n"            \
          "  watch           run a job, and print `why` once no MPI call returns any more\n"       \
          "  types           list the live derived types, a line each\n"                           \
          "  type X          show one type as a tree of its constructors. X is a name, or a C\n"   \
          "                  or Fortran handle in decimal or with 0x\n"                            \
          "  comms, comm X   show the communicators, or one: rank, size, members and topology\n"   \
          "  match           say whether a send, named first, fits a receive; exit 1 if not\n"     \
          "\n"                                                                                     \
          "Targets:\n"                                                                             \
          "  --job PID          the ranks on this node of the launcher PID, such as mpiexec\n"     \
          "  --slurm JOBID      the ranks on all nodes of a Slurm job, or of JOBID.STEP\n"         \
          "  --pid N...         process N, a rank. Each rank is stopped for a moment\n"            \
          "  --core FILE...     a core file\n"                                                     \
          "  --snapshot FOLDER  for why, stacks and requests: what `snapshot` wrote\n"             \
          "  --saved FILE       for match: what `type --json` or `types --json` wrote\n"           \
          "\n"                                                                                     \
          "Options:\n"                                                                             \
          "  --json             write JSON\n"                                                      \
          "  --dot              for why: write the wait-for graph for Graphviz\n"                  \
          "  --interval SECONDS for why and snapshot: how long to watch for progress (1)\n"        \
          "  -o, --output FOLDER  for snapshot: where to write\n"                                  \
          "  --after SECONDS    for watch: how long no MPI call must have returned (300)\n"        \
          "  --kill             for watch: end a job whose deadlock is proved, and exit 1\n"       \
          "  --no-stop          read handles and requests while the ranks run\n"                   \
          "  --summary          count like types or communicators together\n"                      \
          "  --since FILE       leave out those that an earlier listing with --json had\n"         \
          "  --map              list the bytes that the type touches, with gaps and overlaps\n"    \
          "  --count N          of the type, for --map (1)\n"                                      \
          "  --max-ranges N     to list, for --map (100)\n"                                        \
          "  --internal         also list the communicators or requests that are the MPI's own\n"  \
          "  --help, --version\n"

#endif
