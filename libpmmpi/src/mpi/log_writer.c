#include "log_writer.h"

#include "agreement.h"
#include "file_io.h"
#include "log/log_files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void note(struct log_writer *writer, int result)
{
    if (writer->error == MPI_SUCCESS && result != MPI_SUCCESS)
        MPI_Error_class(result, &writer->error);
}

static bool all_succeeded(const struct log_writer *writer, struct reason *why_not)
{
    int error, length;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Allreduce(&writer->error, &error, 1, MPI_INT, MPI_MAX, writer->monitors);
    if (error == MPI_SUCCESS)
        return true;
    MPI_Error_string(error, text, &length);
    return FAIL(why_not, "MPI-IO says \"%s\"", text);
}

static bool open_as(struct log_writer *writer, const char *prefix, const char *log,
                    struct reason *why_not)
{
    struct path name;
    MPI_Errhandler hosts_handler;
    /* A file that fails to open uses this handler, and one that opens inherits it. */
    MPI_File_get_errhandler(MPI_FILE_NULL, &hosts_handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    writer->error = MPI_SUCCESS;
    note(writer, MPI_File_open(writer->monitors, log_file(&name, prefix, "%s", log),
                               MPI_MODE_WRONLY, MPI_INFO_NULL, &writer->file));
    MPI_File_set_errhandler(MPI_FILE_NULL, hosts_handler);
    MPI_Errhandler_free(&hosts_handler);
    return all_succeeded(writer, why_not);
}

static bool has_spare_descriptor(void)
{
    int fd = open("/", O_PATH | O_CLOEXEC);
    return fd >= 0 && close(fd) == 0;
}

bool log_writer_open(struct log_writer *writer, MPI_Comm monitors, const char *log,
                     uint64_t first_record, bool ordered, struct reason *why_not)
{
    *writer =
        (struct log_writer){.monitors = monitors, .ordered = ordered, .next_record = first_record};
    /*
     * ROMIO reads what stands before a colon as the name of a driver, and its NFS driver needs
     * locks. "ufs:" settles both. An MPI that doesn't know the prefix finds no such file.
     */
    bool wants_plain_driver = !ordered || strchr(log, ':');
    if (!(wants_plain_driver && open_as(writer, "ufs:", log, why_not)) &&
        !open_as(writer, "", log, why_not))
        return false;
    write_signals_hold(&writer->host_signals);
    /* MPICH aborts if it can't open the pointer's file, and some file systems have no pointer. */
    MPI_Offset start = (MPI_Offset)(first_record * RECORD_SIZE);
    writer->ordered =
        ordered && all_agree(monitors, has_spare_descriptor()) &&
        all_agree(monitors, MPI_File_seek_shared(writer->file, start, MPI_SEEK_SET) == MPI_SUCCESS);
    return true;
}

static int write_at_computed_offset(struct log_writer *writer, const struct record *records,
                                    int count, MPI_Status *status)
{
    uint64_t mine = (uint64_t)count, up_to_mine, total;
    MPI_Scan(&mine, &up_to_mine, 1, MPI_UINT64_T, MPI_SUM, writer->monitors);
    MPI_Allreduce(&mine, &total, 1, MPI_UINT64_T, MPI_SUM, writer->monitors);
    MPI_Offset offset = (MPI_Offset)((writer->next_record + up_to_mine - mine) * RECORD_SIZE);
    writer->next_record += total;
    return MPI_File_write_at_all(writer->file, offset, records, count * RECORD_DOUBLES, MPI_DOUBLE,
                                 status);
}

void log_writer_add(struct log_writer *writer, const struct record *records, int count)
{
    MPI_Status status;
    int written = 0, doubles = count * RECORD_DOUBLES;
    int result = writer->ordered
                     ? MPI_File_write_ordered(writer->file, records, doubles, MPI_DOUBLE, &status)
                     : write_at_computed_offset(writer, records, count, &status);
    note(writer, result);
    if (result == MPI_SUCCESS && count > 0)
        MPI_Get_count(&status, MPI_DOUBLE, &written);
    if (written != doubles)
        note(writer, MPI_ERR_IO);
}

bool log_writer_close(struct log_writer *writer, bool sync, struct reason *why_not)
{
    if (sync)
        note(writer, MPI_File_sync(writer->file));
    note(writer, MPI_File_close(&writer->file));
    write_signals_release(&writer->host_signals, writer->error != MPI_SUCCESS);
    return all_succeeded(writer, why_not);
}
