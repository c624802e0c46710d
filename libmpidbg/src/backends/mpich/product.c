#include "product.h"

#include "error.h"
#include "module_ranges.h"

#include <stdio.h>
#include <string.h>

/* A derivative is known by a symbol that it exports, or by a part of its path. */
static const struct derivative {
    const char *name, *symbol, *in_path, *call_limitation;
} derivatives[] = {
    {"Intel MPI", "I_MPI_Check_image_status", "/oneapi/mpi/",
     "the arguments of calls are unavailable in Intel MPI, so a call has only its name and line"},
    {"Cray MPICH", NULL, "/cray/", NULL},
    {"MVAPICH", NULL, "mvapich", NULL},
};

static const struct derivative *derivative_in(const struct target *target, const char *module)
{
    mpid_address_t unused;
    for (size_t i = 0; i < sizeof derivatives / sizeof *derivatives; i++)
        if (strstr(module, derivatives[i].in_path) ||
            (derivatives[i].symbol &&
             target_find_symbol(target, module, derivatives[i].symbol, &unused)))
            return &derivatives[i];
    return NULL;
}

const char *mpich_call_limitation_of(const struct target *target, const char *module)
{
    const struct derivative *derivative = derivative_in(target, module);
    return derivative ? derivative->call_limitation : NULL;
}

/* Not every build exports its version. */
static void name_mpich(struct memory *memory, const char *module, char *name, size_t size)
{
    char version[16] = "";
    mpid_address_t address;
    if (target_find_symbol(memory->target, module, "MPII_Version_string", &address) &&
        memory_read(memory, address, version, sizeof version - 1) &&
        version[strspn(version, "0123456789.abrc")] == '\0' && version[0])
        snprintf(name, size, "MPICH %s", version);
    else
        snprintf(name, size, "MPICH");
}

static int refuse(struct memory *memory, const char *module, const char *objects, int code,
                  const char *known)
{
    char mpich[32];
    const struct derivative *product = derivative_in(memory->target, module);
    name_mpich(memory, module, mpich, sizeof mpich);
    return ERROR(code, "the %s of this %s are unavailable: %s doesn't have the layout of %s",
                 objects, product ? product->name : mpich, module, known);
}

int mpich_unknown_layout(struct memory *memory, const char *module, const char *objects)
{
    return refuse(memory, module, objects, MPID_ERR_UNSUPPORTED, "MPICH 3.4, 4 or 5");
}

int mpich_unknown_request_layout(struct memory *memory, const char *module)
{
    return refuse(memory, module, "requests", MPID_ERR_UNAVAILABLE,
                  "the ch4 device in MPICH 4 or 5");
}
