/* A list of handles or addresses that grows. */
#ifndef MPIDBG_ADDRESS_LIST_H
#define MPIDBG_ADDRESS_LIST_H

#include <mpidbg/mpidbg.h>

#include <stdbool.h>

/* Starts as {0}. */
struct address_list {
    mpid_address_t *items;
    size_t count, capacity;
    bool out_of_memory;
};

/* False without memory, which the list remembers. */
bool address_list_add(struct address_list *list, mpid_address_t address);

/* Empties the list, and keeps its capacity. */
void address_list_clear(struct address_list *list);

void address_list_sort(struct address_list *list);

/* For a sorted list. */
bool address_list_holds(const struct address_list *list, mpid_address_t address);

/* Ends a query: sets its outputs, or frees the list if it failed. Returns its error code. */
int address_list_hand_over(struct address_list *list, int error, mpid_address_t **items,
                           int64_t *count);

/* For sorting and searching addresses, and structs that start with one. */
int compare_addresses(const void *first, const void *second);

#endif
