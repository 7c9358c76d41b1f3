#include "price/update.h"

#include "base/error.h"
#include "common/clock.h"
#include "price/changes.h"
#include "price/date.h"
#include "price/install.h"
#include "price/prices.h"
#include "price/retirement.h"
#include "price/tariff.h"

/* The config must work with the new table, or the daemon could not start again. */
static struct prices *load_download(struct download *download, const struct config *config,
                                    GError **error)
{
    sb_str text = {download->text->str, download->text->len};
    struct table *table = price_file_parse(text, download->source, error);

    if (!table)
        return NULL;
    if (table->date_ns)
        download->date_ns = price_day_of(table->date_ns / NS_PER_SECOND);
    struct prices *prices = prices_load_with(config, table, error);
    if (!prices)
        g_prefix_error(error, "the config does not work with %s: ", download->source);
    return prices;
}

static bool check_date(const struct download *download, GError **error)
{
    int64_t bundled_ns = price_bundled_date();

    return download->date_ns >= bundled_ns ||
           error_set(error,
                     "%s is from %s, and the bundled prices are from %s; to use older ones, name "
                     "them as `file` in [prices]",
                     download->source, price_date_text(download->date_ns).text,
                     price_date_text(bundled_ns).text);
}

static bool check_losses(const struct download *download, const struct table *old,
                         const struct table *new, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    const char *dropped;

    if (changes_check(old, new, &dropped, &cause))
        return true;
    if (!dropped)
        return error_set(error, "%s looks incomplete: %s (--force accepts that)", download->source,
                         cause->message);
    int days = (int)retirement_days_left(path, dropped);
    return days == 0 ||
           error_set(
               error,
               "%s looks incomplete: %s (--force accepts that, as will an update in %d day%s)",
               download->source, cause->message, days, days == 1 ? "" : "s");
}

static bool replace(const struct price_update *update, struct download *download,
                    const struct config *config, const struct table *old, GString *out,
                    GError **error)
{
    g_autofree char *path = price_file_installed(config, error);
    struct prices *new = path ? load_download(download, config, error) : NULL;

    if (!new)
        return false;
    bool ok = check_date(download, error) &&
              (update->accepts_losses || check_losses(download, old, new->table, path, error)) &&
              price_install(download, path, error);
    if (ok) {
        retirement_forget(path);
        changes_describe(out, old, new->table);
        g_string_append_printf(out, "Installed the prices of %s as %s.\n",
                               price_date_text(download->date_ns).text, path);
    }
    prices_unref(new);
    return ok;
}

bool price_update(const struct price_update *update, const struct config *config, GString *out,
                  GError **error)
{
    /* Only the table: the config may name a model that takes the update to find. */
    struct price_choice old;
    struct download download;

    if (!price_file_choose(config, &old, error))
        return false;
    bool ok = download_get(&download, update->from, error) &&
              replace(update, &download, config, old.table, out, error);
    download_clear(&download);
    table_free(old.table);
    g_free(old.path);
    return ok;
}
