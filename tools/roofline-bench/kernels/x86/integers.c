/* Loads and stores of general registers, of which a core may do more in a cycle than of vectors. */
#ifdef __x86_64__
#include "loops.h"

#define SET_NAME "integers"
#define ONLY_FOR_ITS_WIDTH
#define VECTOR "xmm"
#define VECTOR_BYTES 8
#define V ""
#define LEAVE ""
#undef LOAD
#undef STORE
#define LOAD(array, n) "mov " PLACE(array) ",%%r15\n"
#define STORE(array, n) "mov %[length]," PLACE(array) "\n"
#include "../catalogue.h"

const struct kernel_set integers_set = {SET_NAME, NULL, kernels, &strings_set};
#endif
