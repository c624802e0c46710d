/* Chooses the processor's folder. arch.h lists what that has to provide. */
#ifndef ROOFLINE_TRANSLATOR_MACHINE_H
#define ROOFLINE_TRANSLATOR_MACHINE_H

struct context;

#if defined __x86_64__
#include "translator/x86_64/machine.h"
#else
#error "the translator has no folder for this processor"
#endif

#endif
