#include "json_file.h"

#include "answers/checked.h"

#include <errno.h>
#include <string.h>

/* Parsed, a file of numbers takes up to 20 times its size. */
enum { MAX_FILE_MIB = 64, MAX_FILE_SIZE = MAX_FILE_MIB << 20 };

/* Reads to the end, or one byte past the limit. The file may be a pipe, whose size is unknown. */
static char *read_stream(FILE *file, size_t *size)
{
    char *text = NULL;
    size_t capacity = 0;
    for (*size = 0; *size == capacity && *size <= MAX_FILE_SIZE;) {
        capacity = capacity < MAX_FILE_SIZE / 4 ? 4 * capacity + BUFSIZ : MAX_FILE_SIZE + 1;
        text = checked(realloc(text, capacity));
        *size += fread(text + *size, 1, capacity - *size, file);
    }
    return text;
}

/* Returns the text for free(), or NULL. */
static char *read_text(const char *path, size_t *size, char problem[JSON_PROBLEM_SIZE])
{
    FILE *file = fopen(path, "re");
    char *text = file ? read_stream(file, size) : NULL;
    bool is_read = file && !ferror(file);
    if (!is_read)
        snprintf(problem, JSON_PROBLEM_SIZE, "%s", strerror(errno));
    else if (*size > MAX_FILE_SIZE)
        snprintf(problem, JSON_PROBLEM_SIZE, "it is larger than the limit of %d MiB", MAX_FILE_MIB);
    if (file)
        fclose(file);
    if (is_read && *size <= MAX_FILE_SIZE)
        return text;
    free(text);
    return NULL;
}

bool json_read_whole(const json_t *value, int64_t *whole)
{
    double real = json_real_value(value);
    bool is_exact = json_is_real(value) && real > -0x1p53 && real < 0x1p53;
    *whole = is_exact ? (int64_t)real : json_integer_value(value);
    return json_is_integer(value) || (is_exact && (double)*whole == real);
}

json_t *json_file_read(const char *path, bool (*is_wanted)(const json_t *value),
                       const char *subject, char problem[JSON_PROBLEM_SIZE])
{
    static const char bom[] = {'\xef', '\xbb', '\xbf'};
    size_t size;
    char *text = read_text(path, &size, problem);
    if (!text)
        return NULL;
    snprintf(problem, JSON_PROBLEM_SIZE, "it holds no JSON of %s", subject);
    json_t *value = NULL;
    int longest = 0;
    const char *at = text, *end = text + size;
    if (size >= sizeof bom && memcmp(text, bom, sizeof bom) == 0)
        at += sizeof bom;
    while (at < end && !value) {
        json_error_t error = {.position = 0};
        while (at < end - 1 && (*at == ' ' || *at == '\t'))
            at++;
        if (*at == '{' || *at == '[')
            value = json_loadb(at, (size_t)(end - at), JSON_DISABLE_EOF_CHECK, &error);
        if (!value && error.position > longest) {
            longest = error.position;
            snprintf(problem, JSON_PROBLEM_SIZE, "its JSON is cut short or damaged at byte %td: %s",
                     at - text + error.position, error.text);
        } else if (value && !is_wanted(value)) {
            json_decref(value);
            value = NULL;
        }
        /* From where the parser got to, so that no part of a broken value passes for a whole. */
        at += error.position > 0 ? error.position - 1 : 0;
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        at = line_end ? line_end + 1 : end;
    }
    free(text);
    return value;
}
