#include "own_stack.h"

#include <link.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline))

int MPI_Waitall(int count, uintptr_t requests);
int MPI_Recv(uintptr_t buffer, int count, uintptr_t datatype, int source, int tag, uintptr_t comm);

static struct own_thread *captured;

/* Arguments pass through these, so that the compiler can neither fold them nor drop them. */
static volatile uintptr_t sink, opaque_zero;

#ifdef __x86_64__
static OPAQUE int capture(void)
{
    static const int by_dwarf_number[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                          REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                          REG_R12, REG_R13, REG_R14, REG_R15};
    static ucontext_t context;
    getcontext(&context);
    const greg_t *saved = context.uc_mcontext.gregs;
    captured->registers.pc = (uint64_t)saved[REG_RIP];
    for (size_t i = 0; i < sizeof by_dwarf_number / sizeof *by_dwarf_number; i++)
        captured->registers.general[i] = (uint64_t)saved[by_dwarf_number[i]];
    captured->stack_pointer = (uint64_t)saved[REG_RSP];
    /* A sanitizer would object to a plain copy across frames. */
    struct iovec here = {captured->stack, sizeof captured->stack};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    struct iovec there = {(void *)saved[REG_RSP], here.iov_len};
    return syscall(SYS_process_vm_readv, getpid(), &here, 1, &there, 1, 0) > 0;
}
#else
static int capture(void)
{
    return false;
}
#endif

OPAQUE int MPI_Waitall(int count, uintptr_t requests)
{
    int result = capture();
    sink = (uintptr_t)count;
    sink = requests;
    return result;
}

OPAQUE int MPI_Recv(uintptr_t buffer, int count, uintptr_t datatype, int source, int tag,
                    uintptr_t comm)
{
    sink = buffer + datatype + comm + (uintptr_t)(count + source);
    int result = capture();
    sink = (uintptr_t)tag;
    return result;
}

bool capture_own_thread(bool waits, struct own_thread *thread)
{
    uintptr_t zero = opaque_zero;
    memset(thread, 0, sizeof *thread);
    captured = thread;
    sink = (uintptr_t)(waits ? MPI_Waitall(2 + (int)zero, REQUEST_ARRAY + zero)
                             : MPI_Recv(zero, (int)zero, zero, (int)zero, 7 + (int)zero, zero));
    return sink != 0;
}

struct module_visit {
    mpid_range_visitor_t *visit;
    void *data;
};

static int visit_module(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    const struct module_visit *visitor = data;
    mpid_address_t start = UINT64_MAX, end = 0;
    for (const Elf64_Phdr *segment = module->dlpi_phdr;
         segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        start = segment->p_offset == 0 ? segment->p_vaddr : start;
        end = segment->p_vaddr + segment->p_memsz;
    }
    visitor->visit(visitor->data, *module->dlpi_name ? module->dlpi_name : "/proc/self/exe",
                   module->dlpi_addr + start, module->dlpi_addr + end);
    return 0;
}

int list_own_modules(void *context, mpid_range_visitor_t *visit, void *visitor_data)
{
    (void)context;
    return dl_iterate_phdr(visit_module, &(struct module_visit){visit, visitor_data});
}
