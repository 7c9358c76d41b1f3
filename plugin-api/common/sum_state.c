#include "common/sum_state.h"

#include <signalbus/text.h>

/* The key and the row follow it. */
struct row_head {
    uint32_t key_size;
    uint32_t row_size : 24;
    uint32_t table : 8;
};

static void write_row(GString *out, struct sum_state state, uint8_t table_number, size_t number)
{
    const struct sum_table *table = state.tables[table_number];
    sb_str key = sum_table_key(table, number);
    struct row_head head = {(uint32_t)key.len, (uint32_t)sum_table_row_size(table), table_number};

    sb_text_add(out, &head, sizeof head);
    sb_text_add(out, key.ptr, key.len);
    sb_text_add(out, sum_table_row(table, number), head.row_size);
}

static bool append_changes(struct sum_state state, const sb_host *host)
{
    g_autoptr(GString) out = g_string_new(NULL);

    for (uint8_t table = 0; state.tables[table]; table++) {
        const GArray *changes = sum_table_changes(state.tables[table]);

        if (!changes)
            return false;
        for (guint i = 0; i < changes->len; i++)
            write_row(out, state, table, g_array_index(changes, uint32_t, i));
    }
    return host->append_state(host, out->str, out->len);
}

static void save_whole(struct sum_state state, const sb_host *host)
{
    g_autoptr(GString) out = g_string_new(NULL);

    sb_text_add(out, &state.version, sizeof state.version);
    for (uint8_t table = 0; state.tables[table]; table++) {
        for (size_t i = 0; i < sum_table_count(state.tables[table]); i++)
            write_row(out, state, table, i);
    }
    host->save_state(host, out->str, out->len);
}

static void for_each_table(struct sum_state state, void (*function)(struct sum_table *))
{
    for (struct sum_table *const *table = state.tables; *table; table++)
        function(*table);
}

void sum_state_save(struct sum_state state, const sb_host *host)
{
    if (!append_changes(state, host))
        save_whole(state, host);
    for_each_table(state, sum_table_note_saved);
}

static bool read_rows(struct sum_state state, const char *at, const char *end)
{
    size_t table_count = 0;
    struct row_head head;

    while (state.tables[table_count])
        table_count++;
    while ((size_t)(end - at) >= sizeof head) {
        memcpy(&head, at, sizeof head);
        at += sizeof head;
        if (head.table >= table_count || (size_t)head.key_size + head.row_size > (size_t)(end - at))
            return false;
        struct sum_table *table = state.tables[head.table];
        void *row = sum_table_use(table, (sb_str){at, head.key_size});

        memcpy(row, at + head.key_size, MIN((size_t)head.row_size, sum_table_row_size(table)));
        at += (size_t)head.key_size + head.row_size;
    }
    return at == end;
}

bool sum_state_load(struct sum_state state, sb_str saved)
{
    if (saved.len == 0)
        return true;
    bool ok = saved.len >= sizeof state.version &&
              memcmp(saved.ptr, &state.version, sizeof state.version) == 0 &&
              read_rows(state, saved.ptr + sizeof state.version, saved.ptr + saved.len);

    for_each_table(state, ok ? sum_table_note_saved : sum_table_empty);
    return ok;
}
