#include "error.h"

struct reason *last_error(void)
{
    static _Thread_local struct reason reason;
    return &reason;
}

const char *mpid_last_error(void)
{
    return last_error()->text;
}
