/* Tells the clients of the page faults that the translator causes. */
#ifndef ROOFLINE_LINUX_PAGE_FAULTS_H
#define ROOFLINE_LINUX_PAGE_FAULTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The calling thread's faults between these two are the translator's. */
long page_faults_mark(void);
void page_faults_report_since(long mark);

/*
 * Takes the faults of memory that will soon be used in one system call, which is much cheaper than
 * one at a time, and reports them. Before Linux 5.14 it does nothing.
 */
void prefault(uintptr_t start, size_t size, bool is_for_writing);

#endif
