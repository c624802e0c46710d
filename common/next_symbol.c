#include "next_symbol.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static const char *path_of(const void *address)
{
    Dl_info object;
    return dladdr(address, &object) && object.dli_fname ? object.dli_fname : "";
}

const char *own_path(void)
{
    return path_of((const void *)own_path);
}

struct nth_object {
    int to_skip;
    char path[PATH_MAX];
};

/* Only copies the name, since dlopen may not be called under the loader's lock. */
static int take_nth_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct nth_object *nth = context;
    if (nth->to_skip-- > 0)
        return 0;
    snprintf(nth->path, sizeof nth->path, "%s", object->dlpi_name);
    return 1;
}

/* Python and its like load MPI privately, where RTLD_NEXT doesn't look. */
static void *privately_loaded_symbol(const char *name)
{
    for (int n = 0;; n++) {
        struct nth_object nth = {.to_skip = n};
        if (!dl_iterate_phdr(take_nth_object, &nth))
            return NULL;
        void *object = nth.path[0] ? dlopen(nth.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (!object)
            continue;
        void *symbol = dlsym(object, name);
        dlclose(object);
        if (symbol && strcmp(path_of(symbol), own_path()) != 0)
            return symbol;
    }
}

void *next_symbol(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    if (!symbol)
        symbol = privately_loaded_symbol(name);
    /* Or the program's next call of it would report our misses. */
    dlerror();
    return symbol;
}
