/* The C side of fortran/roofline_sampling.f90. */
#include "fortran_string.h"

#include <roofline/sampling.h>

#include <limits.h>
#include <string.h>

void roofline_fortran_init(const struct fortran_string *output, int append_output, int location);
void *roofline_fortran_start(int force_parallel, int flops, int bytes);
void roofline_fortran_stop(void *sample, const struct fortran_string *info);
void roofline_fortran_last_error(const struct fortran_string *message);

enum { MAX_INFO_LENGTH = 4096 };

void roofline_fortran_init(const struct fortran_string *output, int append_output, int location)
{
    char name[PATH_MAX + 1];
    roofline_sampling_init(fortran_string_to_c(output, name, sizeof name), append_output,
                           (enum roofline_location)location);
}

void *roofline_fortran_start(int force_parallel, int flops, int bytes)
{
    return roofline_sampling_start(force_parallel, flops, bytes);
}

void roofline_fortran_stop(void *sample, const struct fortran_string *info)
{
    char label[MAX_INFO_LENGTH + 1];
    roofline_sampling_stop(sample, fortran_string_to_c(info, label, sizeof label));
}

void roofline_fortran_last_error(const struct fortran_string *message)
{
    const char *error = roofline_sampling_last_error();
    memset(message->characters, ' ', message->length);
    if (error)
        memcpy(message->characters, error, strnlen(error, message->length));
}
