#include "launch_file.h"

#include "file_io.h"
#include "hash.h"
#include "log/log_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "pmmpilch"

enum {
    LAUNCH_FORMAT = 1,
    NODE_SIZE = sizeof(struct node_description) + sizeof(struct launch_node),
    LAYOUT_SIZE = sizeof(struct launch_header) + NODE_SIZE,
};

static bool resize(struct launch_file *file, size_t count)
{
    void *descriptions = reallocarray(file->descriptions, count, sizeof *file->descriptions);
    if (descriptions)
        file->descriptions = descriptions;
    void *nodes = reallocarray(file->nodes, count, sizeof *file->nodes);
    if (nodes)
        file->nodes = nodes;
    return descriptions && nodes;
}

static void lay_out(const struct launch_file *file, struct text *all)
{
    const struct launch_header *header = &file->header;
    text_add(all, header, sizeof *header);
    text_add(all, file->descriptions, header->node_count * sizeof *file->descriptions);
    text_add(all, file->nodes, header->node_count * sizeof *file->nodes);
    text_add(all, file->ranks.bits.data, file->ranks.bits.length);
    text_add(all, file->job.data, file->job.length);
}

static void set_checksum(struct launch_file *file)
{
    struct text all = {0};
    uint64_t hash = HASH_START;
    file->header.checksum = 0;
    lay_out(file, &all);
    for (size_t i = 0; i < all.length; i++)
        hash = hash_byte(hash, (unsigned char)all.data[i]);
    file->header.checksum = hash;
    text_free(&all);
}

static bool is_intact(struct launch_file *file)
{
    uint64_t stated = file->header.checksum;
    set_checksum(file);
    return file->header.checksum == stated;
}

static bool read_next(int fd, void *data, size_t size, off_t *offset)
{
    *offset += (off_t)size;
    return read_fully(fd, data, size, *offset - (off_t)size);
}

static bool read_text(int fd, struct text *text, size_t size, off_t *offset)
{
    char *data = text_reserve(text, size + 1);
    text->length = data ? size : 0;
    return data && read_next(fd, data, size, offset);
}

static bool read_parts(int fd, struct launch_file *file)
{
    struct stat status;
    struct launch_header *header = &file->header;
    off_t offset = 0;
    if (fstat(fd, &status) != 0 || !read_next(fd, header, sizeof *header, &offset) ||
        memcmp(header->magic, MAGIC, sizeof header->magic) != 0 ||
        header->format != LAUNCH_FORMAT || header->layout_size != LAYOUT_SIZE)
        return false;
    size_t count = header->node_count;
    size_t size = sizeof *header + count * NODE_SIZE + header->ranks_size + header->job_size;
    return count > 0 && size == (size_t)status.st_size && resize(file, count) &&
           read_next(fd, file->descriptions, count * sizeof *file->descriptions, &offset) &&
           read_next(fd, file->nodes, count * sizeof *file->nodes, &offset) &&
           read_text(fd, &file->ranks.bits, header->ranks_size, &offset) &&
           read_text(fd, &file->job, header->job_size, &offset);
}

bool launch_file_read(struct launch_file *file, const char *log)
{
    struct path path;
    *file = (struct launch_file){0};
    int fd =
        open(log_file(&path, log, LAUNCH_SUFFIX), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_read = read_parts(fd, file) && is_intact(file);
    close(fd);
    if (!is_read)
        launch_file_free(file);
    return is_read;
}

bool launch_file_write(struct launch_file *file, const char *log, struct reason *why_not)
{
    struct launch_header *header = &file->header;
    memcpy(header->magic, MAGIC, sizeof header->magic);
    header->format = LAUNCH_FORMAT;
    header->layout_size = LAYOUT_SIZE;
    header->ranks_size = (uint32_t)file->ranks.bits.length;
    header->job_size = (uint32_t)file->job.length;

    struct text all = {0};
    set_checksum(file);
    lay_out(file, &all);
    bool written = log_replace_file(log, LAUNCH_SUFFIX, &all, why_not);
    text_free(&all);
    return written;
}

int launch_file_find(const struct launch_file *file, uint64_t key)
{
    for (uint32_t i = 0; i < file->header.node_count; i++)
        if (file->nodes[i].key == key)
            return (int)i;
    return -1;
}

bool launch_file_put(struct launch_file *file, const struct node_description *description,
                     const struct launch_node *node)
{
    int index = launch_file_find(file, node->key);
    if (index < 0 && !resize(file, file->header.node_count + 1))
        return false;
    if (index < 0)
        index = (int)file->header.node_count++;
    /* A node's rank only ever falls. */
    for (; index > 0 && file->descriptions[index - 1].rank > description->rank; index--) {
        file->descriptions[index] = file->descriptions[index - 1];
        file->nodes[index] = file->nodes[index - 1];
    }
    file->descriptions[index] = *description;
    file->nodes[index] = *node;
    return true;
}

void launch_file_free(struct launch_file *file)
{
    free(file->descriptions);
    free(file->nodes);
    text_free(&file->ranks.bits);
    text_free(&file->job);
    *file = (struct launch_file){0};
}
