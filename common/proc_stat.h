/* The fields of /proc/PID/stat. */
#ifndef HPCPROBES_PROC_STAT_H
#define HPCPROBES_PROC_STAT_H

#include <sys/types.h>

/* Counted from 1, as in proc(5). */
enum stat_field {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_USER_TIME = 14,
    STAT_SYSTEM_TIME = 15,
    STAT_CHILDRENS_SYSTEM_TIME = 17,
    STAT_THREADS = 20,
    STAT_START_TIME = 22,
    STAT_EXIT_CODE = 52,
};

/* Where the field starts in the file's text, or NULL. */
const char *proc_stat_field(const char *text, enum stat_field field);

/* 0 if the text lacks the field. */
unsigned long long proc_stat_number(const char *text, enum stat_field field);

/* The same from the process's file, and 0 if that can't be read. */
unsigned long long proc_stat_read_number(pid_t process, enum stat_field field);

#endif
