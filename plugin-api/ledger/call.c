#include "ledger/call.h"

#include "ledger/details.h"
#include "ledger/schema.h"

struct call_reader {
    struct name_cache *names;
    sb_model_call_complete call;
    sb_usage usage;
    struct usage_details details;
};

struct call_reader *call_reader_new(struct name_cache *names)
{
    struct call_reader *reader = g_new0(struct call_reader, 1);

    reader->names = names;
    details_init(&reader->details);
    return reader;
}

void call_reader_free(struct call_reader *reader)
{
    details_clear(&reader->details);
    g_free(reader);
}

static const sb_usage *read_usage(struct call_reader *reader, sqlite3_stmt *row)
{
    reader->usage = (sb_usage){
        .size = sizeof(sb_usage),
        .input_tokens = sqlite3_column_int64(row, COLUMN_INPUT),
        .cache_read_tokens = sqlite3_column_int64(row, COLUMN_CACHE_READ),
        .cache_write_tokens = sqlite3_column_int64(row, COLUMN_CACHE_WRITE),
        .output_tokens = sqlite3_column_int64(row, COLUMN_OUTPUT),
        .reasoning_tokens = sqlite3_column_int64(row, COLUMN_REASONING),
        .cache_write_1h_tokens = sqlite3_column_int64(row, COLUMN_CACHE_WRITE_1H),
        .web_searches = sqlite3_column_int64(row, COLUMN_WEB_SEARCHES),
    };
    details_read(&reader->details, db_bytes(row, COLUMN_DETAILS), &reader->usage);
    return &reader->usage;
}

static sb_str name_at(const struct call_reader *reader, sqlite3_stmt *row, enum entry_column column)
{
    return names_text(reader->names, sqlite3_column_int64(row, column));
}

const sb_model_call_complete *call_read(struct call_reader *reader, sqlite3_stmt *row)
{
    int64_t flags = sqlite3_column_int64(row, COLUMN_FLAGS);
    sb_str model = name_at(reader, row, COLUMN_SUBJECT);

    reader->call = (sb_model_call_complete){
        .base.size = sizeof reader->call,
        .base.kind = SB_KIND_MODEL_CALL_COMPLETE,
        .base.ts_ns = sqlite3_column_int64(row, COLUMN_TS),
        .base.flags = flags & ENTRY_USAGE_UNSURE ? SB_EVENT_USAGE_UNSURE : 0,
        .model = model.ptr ? model : sb_str_of(""),
        .provider = name_at(reader, row, COLUMN_PROVIDER),
        .service_tier = name_at(reader, row, COLUMN_SERVICE_TIER),
        .usage = flags & ENTRY_HAS_USAGE ? read_usage(reader, row) : NULL,
        .total_tokens = sqlite3_column_int64(row, COLUMN_TOTAL_TOKENS),
        .cost_picousd = sqlite3_column_int64(row, COLUMN_COST),
        .cost_source = sqlite3_column_int64(row, COLUMN_COST_SOURCE),
        .reported_cost_picousd = sqlite3_column_int64(row, COLUMN_REPORTED_COST),
        .priced_as = name_at(reader, row, COLUMN_PRICED_AS),
        .cost_note = name_at(reader, row, COLUMN_PROBLEM),
        .cost_is_estimate = (flags & ENTRY_ESTIMATE) != 0,
    };
    return &reader->call;
}

sb_str call_note(const sb_model_call_complete *call)
{
    if (!cost_is_doubtful(call->cost_source))
        return (sb_str){0};
    if (call->cost_note.len)
        return call->cost_note;
    return sb_str_of(call->cost_source == SB_COST_UNPRICED && !call->usage ? NOTE_NO_USAGE
                                                                           : NOTE_NOT_KEPT);
}
