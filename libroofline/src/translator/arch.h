/*
 * What the core asks of a processor's folder, beside the types and constants of its machine.h and
 * client.h's instruction_accesses().
 */
#ifndef ROOFLINE_TRANSLATOR_ARCH_H
#define ROOFLINE_TRANSLATOR_ARCH_H

#include "diagnostic.h"
#include "translator/code_map.h"
#include "translator/detach.h"
#include "translator/dispatch.h"
#include "translator/translation.h"

/* The processor and the thread */

/* False if this processor or process can't run copies. */
bool machine_open(struct reason *why_not);

/* Makes `context` the one that copies, and context_current(), find in the calling thread. */
bool machine_bind_context(struct context *context, enum detach_cause *why_not);
void machine_unbind_context(void);

/* Writing code, with the cache locked */

/* Writes what all copies share. False without memory. */
bool stubs_open(void);

/* Code that does nothing but take an exit. 0 if the cache is full. */
uintptr_t stub_make(enum exit_kind kind, struct place place);

/*
 * Completes a translation that has its place, module and role. `range` holds the place, and
 * `earlier` is its last translation or NULL. False if there can be no copy, or there is no room.
 */
bool translate(struct translation *translation, const struct code_range *range,
               const struct translation *earlier);

/* These four are safe while other threads run the code. `link` is an EXIT_UNLINKED's detail. */
void link_set(const struct translation *from, uintptr_t link, const struct trace_entry *to);
/* Every way into the translation then leads to its EXIT_SUSPECT. */
void head_suspect(const struct translation *translation);
/* For the head of a suspect translation. */
void head_divert(uintptr_t head, uintptr_t destination);
void head_restore(const struct translation *translation);

/* Both let later branches reach `to` without the dispatcher, unless the cache is full. */
void lookup_add_edge(struct branch_site *site, struct edge *edge, const struct trace_entry *to);
void lookup_add_return(uintptr_t exit_detail, const struct trace_entry *to);

/* Has runtimes return to that mode in the context's thread. It needs no lock. */
void lookup_choose_mode(struct context *context, enum mode mode);

/* The gate, which saves the program's registers in a frame and calls dispatch() */

/* Returns to the original of its caller. True if it was called from the cache. */
bool gate_leave(void);

/* Only returns, so a call to its copy comes back inside the cache. */
void gate_return(void);

void call_on_stack(void (*function)(void *), void *argument, void *stack_top);

const struct exit_record *frame_exit(const struct gate_frame *frame);
uintptr_t frame_stack(const struct gate_frame *frame);

/* At a function's first instruction. */
uintptr_t frame_return_address(const struct gate_frame *frame);

/* True while the context's thread is in the gate, and for good once it has jumped out of that. */
bool context_is_in_gate(const struct context *context);

/* True in the gate's own code, where it may have no frame yet. */
bool gate_holds(uintptr_t pc);

/* The thread will never return through this frame. */
void frame_abandon(struct context *context, const struct gate_frame *frame);

/* System calls */

struct syscall frame_syscall(const struct gate_frame *frame);
long frame_syscall_result(const struct gate_frame *frame);

/* Leaves the registers as the instruction before `next` would have. */
void frame_end_syscall(struct gate_frame *frame, long result, uintptr_t next);

/* True for a call of this processor's own after which copies can't run. */
bool machine_syscall_detaches(const struct syscall *call, enum detach_cause *cause);

/* Makes the call, with the program's own instruction where that can be done. */
long machine_syscall_in_place(const struct syscall *call, uintptr_t next);

/* The machine state that a signal handler is given */

uintptr_t signal_pc(const void *machine_state);
uintptr_t signal_stack(const void *machine_state);
void signal_set_pc(void *machine_state, uintptr_t pc);

/* The thread was stopped at a system call's instruction, or just after one. */
bool signal_is_at_syscall(const void *machine_state);
bool signal_has_arguments_of(const void *machine_state, const struct syscall *call);

/* Puts back what is spilled at that point, and stores a counter that is held there. */
void signal_restore_registers(void *machine_state, struct context *context,
                              const struct translation *translation,
                              const struct fault_point *point);

#endif
