/* One request for a view, and the views. */
#ifndef CONSOLE_VISIT_H
#define CONSOLE_VISIT_H

#include "address.h"
#include "login.h"
#include "render/charts.h"

#include <signalbus/plugin.h>

struct console {
    const char *ledger_path;
    GTimeZone *zone;
    struct logins logins;
    char *security_policy;
    GHashTable *budget_keys; /* For budgets.c. */
};

struct visit {
    const sb_host *host;
    struct console *console;
    const struct view *view;
    GArray *parameters;
    struct page page; /* What goes inside <main>, or the CSV. */
    int32_t status;
    const char *title; /* NULL for the view's own. */
    bool is_live;      /* The browser is to ask again each second. */
    bool is_csv;

    /* From visit_begin_reading() on. */
    struct ledger_reader *reader;
    struct ledger_filter *filter;
    int64_t deadline_ms;
};

struct view {
    const char *name; /* In its address. */
    const char *title;
    /* Each may fail with an error for the reader. The ledger is open, and has entries. */
    bool (*write)(struct visit *visit, struct db *db, GError **error);
    bool (*write_csv)(struct visit *visit, struct db *db, GError **error); /* May be NULL. */
    bool has_range; /* It takes since, until, where and names that narrow it. */
};

extern const struct view view_now, view_spend, view_run, view_quality;

/* visit.c */

/* Fills in `page.out` and `status`, with the view or with the reason why there is none. */
void visit_answer(struct visit *visit);

void visit_begin_reading(struct visit *visit, struct db *db, struct span span);
/* The same for the range and the filter in the parameters. */
bool visit_begin_range(struct visit *visit, struct db *db, GError **error);
/* Begins anew with another span. The tables of the last reading must have been freed. */
bool visit_read_other(struct visit *visit, struct span span, GError **error);

/* The sums of all that is being read. */
struct cell visit_read_total(const struct visit *visit);
/* One table through another filter than the view's. It frees the filter, which may be NULL. */
struct breakdown *visit_read_filtered(const struct visit *visit, struct question question,
                                      struct ledger_filter *filter);
bool visit_spans_one(const struct visit *visit, enum unit unit);

/* How far to trust the figures; and the same for a range and a filter that nothing fits. */
void visit_write_notes(const struct visit *visit, const struct cell *total,
                       struct grouping grouping);
void visit_write_nothing(const struct visit *visit, struct grouping grouping);

/* For a mistake in the address. It returns false. */
bool visit_refuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The date of so many days before today. Free it. */
char *visit_days_ago(const struct visit *visit, int days);

enum {
    DEFAULT_DAYS = 30
};

/* links.c: their data is the visit. */
extern const struct links console_links;
/* A name that no address can hold is matched by its start. */
void narrow_to_name(GArray *parameters, const char *dimension, sb_str name);
/* Frees the address. The words are ours. */
void write_link(GString *out, char *address, const char *words, bool is_current);

/* changes.c */

/* What a range is set beside. The span is empty if there is nothing. */
struct baseline {
    struct span span;
    unsigned days; /* Of which it is the median; 0 for the period before. */
};

/* The period before, if the address asks for it; otherwise empty. */
struct span changes_asked_for(const struct visit *visit);
/* It may begin the reading anew, so it comes before any table is read. */
bool changes_find_baseline(struct visit *visit, struct baseline *baseline, GError **error);
void changes_write(const struct visit *visit, struct baseline baseline, struct by by);

/* frame.c */
char *frame_security_policy(void);
/* The whole document around `page.out`. Without a `view`, it has no navigation. */
GString *frame_wrap(const struct visit *visit);

/* toolbar.c: the heading and the choice of range and filter; and that of the grouping. */
void toolbar_write(const struct visit *visit);
void toolbar_write_groupings(const struct visit *visit, const char *current);

/* csv.c: tables as `signalbus report --format csv` has them. They refuse one that is too long. */
enum {
    CSV_MOST_ROWS = 100000 /* An answer is held in memory, whole. */
};
bool csv_write_steps(struct visit *visit, const struct timeline *timeline, GError **error);
bool csv_write_changes(struct visit *visit, struct grouping grouping, struct span earlier,
                       GError **error);
bool csv_write_grouped(struct visit *visit, struct grouping grouping, GError **error);

/* welcome.c: how to send the first event. */
void welcome_write(struct visit *visit, bool has_file);

/* budgets.c */
GHashTable *budget_keys_new(void);
bool budgets_write(struct visit *visit, GError **error);

/* health.c */
/* Returns how many are firing. */
uint64_t health_write_alerts(const struct visit *visit, GString *out);
void health_write_plugins(const struct visit *visit);
/* Such as "http://127.0.0.1:4318"; NULL if the daemon has no port. Free it. */
char *health_daemon_url(const sb_host *host);

#endif
