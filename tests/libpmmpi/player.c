/*
 * Plays sensors' files to a node's meter, on a clock of its own, and prints what the meter makes of
 * them. The lines of its input are "open", "put FILE TEXT", "read NS", "close", "take-descriptors"
 * and "check-descriptors".
 */
#include "node/node_meter.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_FD = 3, END_FD = 400 };

/* The linker sends perf_event_open here. Each read of the event takes the file's next value. */
long __wrap_syscall(long number, ...);
long __wrap_syscall(long number, ...)
{
    (void)number;
    return open("perf-values", O_RDONLY);
}

/* Not through O_TRUNC, after which ext4 writes the file to disk. */
static bool put(char *arguments)
{
    int fd = open(strsep(&arguments, " "), O_WRONLY | O_CREAT, 0666);
    int length = dprintf(fd, "%s", arguments);
    return length > 0 && ftruncate(fd, length) == 0 && close(fd) == 0;
}

/* Closes every descriptor, and gives its number to a file that holds a plausible reading. */
static bool take_descriptors(void)
{
    char line[] = "own 123456789\n";
    int own = put(line) ? open("own", O_RDONLY) : -1;
    for (int fd = FIRST_FD; own >= 0 && fd < END_FD; fd++)
        dup2(own, fd);
    return own >= 0;
}

static bool descriptors_are_untouched(void)
{
    for (int fd = FIRST_FD; fd < END_FD; fd++)
        if (lseek(fd, 0, SEEK_CUR) != 0)
            return false;
    return true;
}

static bool open_meter(struct node_meter *meter)
{
    struct settings settings;
    struct reason why;
    if (settings_read(&settings, &why) && node_meter_open(meter, &settings, 1, &why))
        return true;
    fprintf(stderr, "%s\n", why.text);
    return false;
}

/* The status, follows_gap, the refresh, the record's fields, and each accelerator's two figures. */
static void print_reading(struct node_meter *meter, uint64_t now_ns)
{
    struct measurement out;
    struct reason why;
    enum read_status status = node_meter_read(meter, now_ns, &out, &why);
    printf("%d %d %d", status, out.follows_gap, meter->refresh_ms);
    for (int field = 0; field < FIELD_COUNT; field++)
        printf(" %.17g", out.reading.fields[field]);
    for (int i = 0; i < meter->accelerator_count; i++)
        printf(" %.17g %.17g", out.accelerators[i].watts, out.accelerators[i].joules);
    printf("\n");
}

int main(void)
{
    struct node_meter meter = {0};
    char line[512];
    for (bool is_sound = true; is_sound;) {
        char *rest = fgets(line, sizeof line, stdin);
        if (!rest)
            return 0;
        const char *word = strsep(&rest, " \n");
        if (strcmp(word, "open") == 0)
            is_sound = open_meter(&meter);
        else if (strcmp(word, "put") == 0)
            is_sound = put(rest);
        else if (strcmp(word, "take-descriptors") == 0)
            is_sound = take_descriptors();
        else if (strcmp(word, "check-descriptors") == 0)
            is_sound = descriptors_are_untouched();
        else if (strcmp(word, "read") == 0)
            print_reading(&meter, strtoull(rest, NULL, 10));
        else
            node_meter_close(&meter);
    }
    node_meter_close(&meter);
    return 1;
}
