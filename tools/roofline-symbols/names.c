#include "names.h"

#include "text.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef char *demangler(const char *symbol, char *buffer, size_t *length, int *status);

void print_string(const char *string)
{
    struct text text = {0};
    text_add_json_string(&text, string);
    if (text.out_of_memory)
        errx(EXIT_FAILURE, "out of memory");
    fwrite(text.data, 1, text.length, stdout);
    text_free(&text);
}

/* Loaded, not linked, so that building needs no C++ compiler. A machine that runs C++ has it. */
static demangler *find_demangler(void)
{
    static bool sought;
    static demangler *found;
    if (!sought) {
        void *runtime = dlopen("libstdc++.so.6", RTLD_LAZY);
        found = runtime ? (demangler *)dlsym(runtime, "__cxa_demangle") : NULL;
        sought = true;
    }
    return found;
}

/* The caller frees it. NULL if it is no C++ symbol. */
static char *demangled(const char *symbol)
{
    if (!symbol || strncmp(symbol, "_Z", 2) != 0 || !find_demangler())
        return NULL;
    int status;
    size_t length = strcspn(symbol, ".@");
    char *stem = strndup(symbol, length);
    char *plain = stem ? find_demangler()(stem, NULL, NULL, &status) : NULL;
    char *whole = NULL;
    if (plain && asprintf(&whole, "%s%s", plain, symbol + length) < 0)
        whole = NULL;
    free(plain);
    free(stem);
    return whole;
}

void print_symbol(const char *symbol)
{
    char *plain = demangled(symbol);
    print_string(plain ? plain : symbol);
    free(plain);
}
