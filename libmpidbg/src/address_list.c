#include "address_list.h"

#include "array.h"
#include "error.h"

bool address_list_add(struct address_list *list, mpid_address_t address)
{
    if (!ARRAY_MAKE_ROOM(list)) {
        list->out_of_memory = true;
        return false;
    }
    list->items[list->count++] = address;
    return true;
}

void address_list_clear(struct address_list *list)
{
    list->count = 0;
    list->out_of_memory = false;
}

void address_list_sort(struct address_list *list)
{
    if (list->count > 0)
        qsort(list->items, list->count, sizeof *list->items, compare_addresses);
}

bool address_list_holds(const struct address_list *list, mpid_address_t address)
{
    return list->count > 0 &&
           bsearch(&address, list->items, list->count, sizeof address, compare_addresses);
}

int address_list_hand_over(struct address_list *list, int error, mpid_address_t **items,
                           int64_t *count)
{
    if (!error && list->out_of_memory)
        error = OUT_OF_MEMORY();
    if (error || !items)
        free(list->items);
    else
        *items = list->items;
    if (!error)
        SET_OUTPUT(count, (int64_t)list->count);
    return error;
}

int compare_addresses(const void *first, const void *second)
{
    mpid_address_t a = *(const mpid_address_t *)first, b = *(const mpid_address_t *)second;
    return (a > b) - (a < b);
}
