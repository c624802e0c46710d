#include "node_files.h"

#include "log/recovery.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define ACCELERATORS_FOLDER ".accel"
#define PHASES_FOLDER ".phases"

static const char *side_path(struct path *path, const char *log, const char *folder,
                             uint64_t run_start, int rank)
{
    return log_file(path, log, "%s/%" PRIu64 ".%d", folder, run_start, rank);
}

static void name_side_files(struct node_files *files)
{
    const struct journal *journal = &files->journal;
    side_path(&files->accelerators.path, journal->log, ACCELERATORS_FOLDER, files->run_start,
              journal->rank);
    side_path(&files->phases.path, journal->log, PHASES_FOLDER, files->run_start, journal->rank);
}

/* Not through a link in the folder's place. */
static void remove_side_file(const char *log, const char *folder, uint64_t run_start, int rank)
{
    struct path path;
    struct stat status;
    if (lstat(log_file(&path, log, "%s", folder), &status) == 0 && S_ISDIR(status.st_mode))
        unlink(side_path(&path, log, folder, run_start, rank));
}

/* Files of these names belong to a log that was removed. */
static void remove_side_files(const char *log, uint64_t run_start, int rank)
{
    remove_side_file(log, ACCELERATORS_FOLDER, run_start, rank);
    remove_side_file(log, PHASES_FOLDER, run_start, rank);
}

bool node_files_open(struct node_files *files, const char *log, uint64_t run_start, int rank,
                     bool resume, struct reason *why_not)
{
    files->run_start = run_start;
    if (!(resume ? journal_resume : journal_create)(&files->journal, log, rank, why_not))
        return false;
    name_side_files(files);
    if (resume)
        accelerator_log_resume(&files->accelerators, &files->journal);
    else
        remove_side_files(log, run_start, rank);
    return true;
}

bool node_files_add(struct node_files *files, const struct record *record, struct reason *why_not)
{
    if (!files->journal.file.is_held)
        return FAIL(why_not, "it has no journal");
    /* The record goes last, so that a kill leaves none without its phase. */
    bool has_phase = phase_log_flush(&files->phases, files->journal.log, why_not);
    return journal_append(&files->journal, record, why_not) && has_phase;
}

bool node_files_rename(struct node_files *files, int rank, struct reason *why_not)
{
    struct journal copy, *journal = &files->journal;
    if (!journal_copy(journal, &copy, rank, why_not))
        return false;
    bool listed = list_journal(journal->log, journal->rank, rank, why_not);
    struct journal *unlisted = listed ? journal : &copy;
    journal_close(unlisted);
    journal_remove(unlisted->log, unlisted->rank);
    if (!listed)
        return false;

    *journal = copy;
    struct path accelerators = files->accelerators.path, phases = files->phases.path;
    name_side_files(files);
    remove_side_files(journal->log, files->run_start, rank);
    if (files->accelerators.file.is_held)
        rename(accelerators.text, files->accelerators.path.text);
    if (files->phases.file.is_held)
        rename(phases.text, files->phases.path.text);
    return true;
}

void node_files_close(struct node_files *files)
{
    text_free(&files->phases.unwritten);
    descriptor_close(&files->phases.file);
    descriptor_close(&files->accelerators.file);
    journal_close(&files->journal);
}

void node_files_remove(const char *log, uint64_t run_start, int rank)
{
    struct path path;
    remove_side_files(log, run_start, rank);
    rmdir(log_file(&path, log, ACCELERATORS_FOLDER));
    rmdir(log_file(&path, log, PHASES_FOLDER));
}
