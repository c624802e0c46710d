/* What one execution of an instruction does. The translator keeps costs, and clients add them up.
 */
#ifndef ROOFLINE_TRANSLATOR_COST_H
#define ROOFLINE_TRANSLATOR_COST_H

#include <stdint.h>

/* FLOP_ADD takes in subtraction, min and max, and FLOP_MULTIPLY the approximate reciprocals. */
enum flop_kind { FLOP_ADD, FLOP_MULTIPLY, FLOP_FMA, FLOP_DIVIDE, FLOP_SQRT, FLOP_KIND_COUNT };

/* x87's extended precision is filed under double. */
enum precision { PRECISION_HALF, PRECISION_SINGLE, PRECISION_DOUBLE, PRECISION_COUNT };

/* Of a vector, in bits. An access of up to 8 bytes is scalar. */
enum width { WIDTH_SCALAR, WIDTH_128, WIDTH_256, WIDTH_512, WIDTH_COUNT };

/* A return is indirect too. */
enum branch_kind { BRANCH_NONE, BRANCH_DIRECT, BRANCH_INDIRECT };

struct amounts {
    uint16_t flops, bytes_loaded, bytes_stored;
};

struct cost {
    struct amounts fixed;
    /* For each active lane of a masked instruction or a gather, and each repeat of a string. */
    struct amounts per_element;
    /* An enum flop_kind, precision and width, where there are flops. */
    uint8_t kind, precision, width;
    /* The enum width of its loads and stores. A gather has its elements'; a string moves lines. */
    uint8_t access_width : 4;
    /* An enum branch_kind. */
    uint8_t branch : 4;
};

#endif
