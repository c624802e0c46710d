#include "escape.h"

#include "checked.h"
#include "text.h"

static void print_with(FILE *out, void (*add)(struct text *, const char *), const char *string)
{
    struct text text = {0};
    add(&text, string);
    if (text.out_of_memory)
        checked(NULL);
    if (text.length > 0)
        fwrite(text.data, 1, text.length, out);
    text_free(&text);
}

void print_for_terminal(FILE *out, const char *text)
{
    print_with(out, text_add_printable, text);
}

void print_json_string(FILE *out, const char *text)
{
    print_with(out, text_add_json_string, text);
}
