/* Reads and writes that finish their job, and that cannot kill the host with a signal. */
#ifndef HPCPROBES_FILE_IO_H
#define HPCPROBES_FILE_IO_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define AT_FILE_POSITION ((off_t)-1)

/* Returns the bytes written at `offset`: fewer than `size` only on failure, with errno set. */
size_t write_fully(int fd, const void *data, size_t size, off_t offset);

/* False with errno set if `size` bytes cannot be had; ENODATA means that the file ends first. */
bool read_fully(int fd, void *data, size_t size, off_t offset);

void close_keeping_errno(int fd);

/*
 * Adds to a file of our own beside the user's, after emptying it if `start_afresh`. Follows no link
 * and waits for no pipe. False with errno set on failure.
 */
bool append_to_file(const char *path, const void *data, size_t size, bool start_afresh);

/* Reads up to size - 1 bytes and ends them with a NUL. False with errno set on failure. */
bool read_short_file(const char *path, char *text, size_t size);

/*
 * A write to a closed pipe or past `ulimit -f` raises a fatal signal. Between these two calls it
 * only fails.
 */
void write_signals_hold(sigset_t *saved);
void write_signals_release(const sigset_t *saved, bool a_write_failed);

#endif
