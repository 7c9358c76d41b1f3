#include "input/parcel.h"

void parcel_add(struct parcel *parcel, sb_str records, sb_str notes)
{
    size_t size = sizeof(struct chunk) + notes.len + records.len;
    struct chunk *chunk = NULL;

    if (parcel->is_cut_short || records.len == 0)
        return;
    parcel->size += size;
    if (!claim_cover(&parcel->claim, parcel->size) || !(chunk = g_try_malloc(size))) {
        parcel_clear(parcel);
        parcel->is_cut_short = true;
        return;
    }
    /* The notes come first, where they are aligned. */
    char *notes_copy = (char *)(chunk + 1);
    char *records_copy = mempcpy(notes_copy, notes.ptr, notes.len);
    memcpy(records_copy, records.ptr, records.len);
    *chunk = (struct chunk){NULL, {records_copy, records.len}, {notes_copy, notes.len}};
    if (parcel->last)
        parcel->last->next = chunk;
    else
        parcel->first = chunk;
    parcel->last = chunk;
}

void parcel_clear(struct parcel *parcel)
{
    while (parcel->first) {
        struct chunk *chunk = parcel->first;

        parcel->first = chunk->next;
        g_free(chunk);
    }
    parcel->last = NULL;
    g_clear_pointer(&parcel->transformed, transform_counts_free);
    claim_release(&parcel->claim);
}
