/* Puts emitted code into the cache, and patches it there. All of this needs the cache locked. */
#ifndef ROOFLINE_X86_64_FRAGMENT_H
#define ROOFLINE_X86_64_FRAGMENT_H

#include "emit.h"
#include "translator/cache.h"

/* A fragment is written aside, one at a time, and committed whole. */
struct emitter fragment_begin(size_t alignment);

/* False if the emitter has failed or the cache is full. `owner` is as for cache_commit(). */
bool fragment_commit(const struct emitter *code, const struct translation *owner);

/* Other threads may be running the site of a patch, which emit_patch_site() has placed. They
 * see it after whatever was written before it. */
void patch_word(uintptr_t site, uint64_t value);

/* These replace the instruction at `site`, of 5 bytes or more. The site is 8 bytes long. */
void patch_instruction(uintptr_t site, const uint8_t bytes[NEAR_JUMP_BYTES]);
void patch_jump(uintptr_t site, uintptr_t destination);

/* Puts 8 bytes of code or more in the place of a jump, and of the unused room that follows it. */
void patch_over_jump(const struct emitter *code);

/* Replaces an instruction of 2 bytes or more. */
void patch_short_instruction(uintptr_t site, const uint8_t bytes[SHORT_JUMP_BYTES]);

/* Aims a jump or branch with a 32-bit distance elsewhere. */
void patch_distance(uintptr_t branch_end, uintptr_t destination);

#endif
