#include "fortran_string.h"

#include <string.h>

const char *fortran_string_to_c(const struct fortran_string *string, char *buffer, size_t size)
{
    if (!string || string->length == 0)
        return NULL;
    size_t length = strnlen(string->characters, string->length < size ? string->length : size - 1);
    while (length > 0 && string->characters[length - 1] == ' ')
        length--;
    memcpy(buffer, string->characters, length);
    buffer[length] = '\0';
    return length > 0 ? buffer : NULL;
}
