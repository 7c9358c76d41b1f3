#include "ledger/summary.h"

#include "ledger/hash.h"

#include <signalbus/text.h>

enum {
    ENTRIES_PER_TRANSACTION = 32768,
    COST_OF_A_QUARTER = 8, /* As much work as so many entries. */
};

void summary_outdate(struct db *db, int64_t first_ns, int64_t last_ns)
{
    static const char outdate[] =
        "DELETE FROM summary WHERE start_ns BETWEEN ? AND ? AND end_ns > ?";
    int64_t quarter = first_ns / QUARTER_NS;

    db_change(db, db_query(db, outdate, quarter * QUARTER_NS, last_ns, first_ns));
    db_change(db, db_query(db, "REPLACE INTO unsummarized VALUES (?, unixepoch())", quarter));
}

static int64_t checksum_of(sb_str bytes, const struct block *block)
{
    return (int64_t)(XXH3_64bits(bytes.ptr, bytes.len) ^ block->runs);
}

static void store_summary(struct db *db, const struct block *block)
{
    static const char insert[] = "INSERT INTO summary VALUES (?, ?, ?, ?, ?, ?)";
    static const char insert_part[] = "REPLACE INTO summary_part VALUES (?, ?, ?, ?)";
    int64_t start_ns = block->span.from_ns;
    int64_t checksums[PARTS] = {0};

    for (int part = 0; part < (block->is_folded ? PARTS : PART_FOLDED); part++) {
        sb_str bytes = sb_text_view(block->parts[part]);

        checksums[part] = checksum_of(bytes, block);
        sqlite3_stmt *row = db_query(db, insert_part, start_ns, part, checksums[part]);
        sqlite3_bind_blob64(row, 4, bytes.ptr, bytes.len, SQLITE_STATIC);
        db_change(db, row);
    }
    uint64_t digest = XXH3_64bits_withSeed(checksums, sizeof checksums, (uint64_t)start_ns);
    db_change(db, db_query(db, insert, start_ns, block->span.to_ns, (int64_t)block->runs,
                           block->has_unpriced, block->is_folded, (int64_t)digest));
}

uint64_t summary_digest(struct db *db, struct span span)
{
    static const char select[] = "SELECT digest FROM summary WHERE start_ns >= ? AND start_ns < ?";
    sqlite3_stmt *row = db_query(db, select, span.from_ns, span.to_ns);
    uint64_t digest = 0;

    while (db_step(db, row))
        digest ^= (uint64_t)sqlite3_column_int64(row, 0);
    return digest;
}

void summary_read(struct db *db, const struct block *summary, enum block_part part, GString *out)
{
    static const char select[] =
        "SELECT checksum, bytes FROM summary_part WHERE start_ns = ? AND part = ?";
    g_autoptr(sqlite3_stmt) row = db_query(db, select, summary->span.from_ns, part);

    if (db_step(db, row) && checksum_of(db_bytes(row, 1), summary) == sqlite3_column_int64(row, 0))
        sb_text_add(out, db_bytes(row, 1).ptr, db_bytes(row, 1).len);
    else
        db_fail(db, SQLITE_CORRUPT, "a summary is damaged; delete the rows of the table summary");
}

/* Makes one summary, which starts at `from_ns`, and returns its end. */
static int64_t summarize(struct db *db, int64_t from_ns, int64_t to_ns, int64_t *budget)
{
    struct scan scan = {db, names_new(db), .may_add_names = true};
    struct block block = block_build(scan, (struct span){from_ns, to_ns}, NULL, budget);

    if (block.runs > 0)
        store_summary(db, &block);
    block_clear(&block);
    names_free(scan.names);
    return block.span.to_ns;
}

/* Fills the gaps between the quarter's summaries. False if the budget ran out first. */
static bool summarize_quarter(struct db *db, int64_t quarter, int64_t *budget)
{
    static const char next_start[] = "SELECT min(start_ns) FROM summary WHERE start_ns >= ?";
    static const char end_of[] = "SELECT end_ns FROM summary WHERE start_ns = ?";
    int64_t at_ns = quarter * QUARTER_NS;
    int64_t end_ns = at_ns + MIN(QUARTER_NS, INT64_MAX - at_ns);

    while (at_ns < end_ns) {
        if (*budget <= 0)
            return false;
        int64_t next_ns = db_number(db, db_query(db, next_start, at_ns), end_ns);

        if (next_ns > at_ns)
            at_ns = summarize(db, at_ns, MIN(next_ns, end_ns), budget);
        else
            at_ns = db_number(db, db_query(db, end_of, at_ns), end_ns);
    }
    db_change(db, db_query(db, "DELETE FROM unsummarized WHERE quarter = ?", quarter));
    return true;
}

bool summary_catch_up(struct db *db, int64_t budget, int64_t quiet_s)
{
    /* With abs(), a clock that was set back holds nothing up. */
    static const char next_quiet[] = "SELECT quarter FROM unsummarized WHERE quarter > ?"
                                     " AND abs(unixepoch() - changed_s) >= ? ORDER BY quarter";

    for (int64_t quarter = -1; budget > 0; budget -= COST_OF_A_QUARTER) {
        quarter = db_number(db, db_query(db, next_quiet, quarter, quiet_s), -1);
        if (quarter < 0)
            break;
        summarize_quarter(db, quarter, &budget);
    }
    return db_number(db, db_query(db, "SELECT 1 FROM unsummarized"), 0);
}

bool summary_complete(struct db *db, GError **error)
{
    static const char next[] = "SELECT min(quarter) FROM unsummarized WHERE quarter > ?";
    int64_t last = db_number(db, db_query(db, "SELECT max(quarter) FROM unsummarized"), -1);

    for (int64_t done = -1; done < last;) {
        db_script(db, "BEGIN IMMEDIATE");
        for (int64_t budget = ENTRIES_PER_TRANSACTION; budget > 0 && done < last;
             budget -= COST_OF_A_QUARTER) {
            int64_t quarter = db_number(db, db_query(db, next, done), last);

            if (summarize_quarter(db, quarter, &budget))
                done = quarter;
        }
        if (!db_end(db, error))
            return false;
        db_let_others_write();
    }
    return db_end(db, error);
}
