/* Writes the monitors' records to the log through MPI-IO. Every call is collective. */
#ifndef PMMPI_LOG_WRITER_H
#define PMMPI_LOG_WRITER_H

#include "diagnostic.h"
#include "log/record.h"

#include <mpi.h>
#include <signal.h>
#include <stdint.h>

struct log_writer {
    MPI_Comm monitors;
    MPI_File file;
    /* MPI_File_write_ordered, or else MPI_File_write_at_all at offsets that we compute. */
    bool ordered;
    uint64_t next_record;
    /* The class of this monitor's first error. */
    int error;
    sigset_t host_signals;
};

/* Open and close succeed on every monitor or on none. */
bool log_writer_open(struct log_writer *writer, MPI_Comm monitors, const char *log,
                     uint64_t first_record, bool ordered, struct reason *why_not);

/* Adds each monitor's records, in the order of the monitors. Close reports any failure. */
void log_writer_add(struct log_writer *writer, const struct record *records, int count);

/* A sync may wait behind all the program's own output, so it is for when the journals will go. */
bool log_writer_close(struct log_writer *writer, bool sync, struct reason *why_not);

#endif
