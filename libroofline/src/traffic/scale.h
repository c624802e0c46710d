/* Proportions in integers, which leave the program's floating-point flags alone. */
#ifndef ROOFLINE_TRAFFIC_SCALE_H
#define ROOFLINE_TRAFFIC_SCALE_H

#include <stdint.h>

/* The product may exceed 64 bits. It is 0 if `over` is. */
static inline uint64_t scale(uint64_t amount, uint64_t times, uint64_t over)
{
    __extension__ typedef unsigned __int128 product;
    return over ? (uint64_t)((product)amount * times / over) : 0;
}

#endif
