/* A process's place in a parallel job, from the variables that its launcher set. */
#ifndef HPCPROBES_LAUNCHER_H
#define HPCPROBES_LAUNCHER_H

/* Each member is -1 where there is no launcher, or where the launcher doesn't tell. */
struct launcher_place {
    long rank;
    long size;
};

/* `environment` is a list of "NAME=value" that ends with NULL, and may be another process's. */
struct launcher_place launcher_place_in(char *const environment[]);

/* The members of this process's own place. */
long launcher_rank(void);
long launcher_size(void);

#endif
