#include "work.h"

DEFINE_WORK(plugged_in)
