/* The flops and bytes of one execution of an instruction. A pure function of its encoding. */
#ifndef ROOFLINE_X86_64_COST_H
#define ROOFLINE_X86_64_COST_H

#include "instruction.h"

struct cost instruction_cost(const struct instruction *instruction);

/* Where the number of elements is, if it is known only as the instruction runs. */
enum element_source {
    ELEMENTS_NONE,
    /* How far a repeated string instruction lowers `selector`. */
    ELEMENTS_REPEATED,
    /* The set bits of the mask register `selector`. */
    ELEMENTS_MASK_BITS,
    /* The set sign bits of the vector `selector`, whose elements are `bytes` wide. */
    ELEMENTS_SIGN_BITS,
};

struct elements {
    enum element_source source;
    ZydisRegister selector;
    /* Only so many of a mask's lowest bits select anything. */
    unsigned lanes;
    /* Of an element in memory. 0 if the selector has no bearing on memory. */
    unsigned bytes;
};

struct elements instruction_elements(const struct instruction *instruction);

#endif
