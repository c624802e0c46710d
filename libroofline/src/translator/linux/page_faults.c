#include "page_faults.h"

#include "kernel.h"
#include "translator/clients.h"

#include <sys/resource.h>

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif

long page_faults_mark(void)
{
    struct rusage usage = {0};
    KERNEL(getrusage, (uint64_t)RUSAGE_THREAD, (uintptr_t)&usage);
    return usage.ru_minflt + usage.ru_majflt;
}

void page_faults_report_since(long mark)
{
    clients_on_page_faults(page_faults_mark() - mark);
}

void prefault(uintptr_t start, size_t size, bool is_for_writing)
{
    long mark = page_faults_mark();
    KERNEL(madvise, start, size, is_for_writing ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
    page_faults_report_since(mark);
}
