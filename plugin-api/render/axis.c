#include "render/axis.h"

#include "common/clock.h"
#include "ledger/schema.h"

enum {
    MOST_COLUMNS = 72
};

#define YEAR_NS (366 * NS_PER_DAY)

struct axis axis_over(struct span span)
{
    static const int64_t lengths_ns[] = {NS_PER_DAY / 24, NS_PER_DAY, 7 * NS_PER_DAY};
    struct axis axis = {span, UNIT_HOUR};

    while (axis.unit < UNIT_MONTH &&
           (span.to_ns - span.from_ns) / lengths_ns[axis.unit] >= MOST_COLUMNS)
        axis.unit++;
    return axis;
}

static struct span extent_within(const struct ledger_reader *reader, struct span span)
{
    struct ledger_reader narrowed = *reader;

    narrowed.span = span;
    return ledger_extent(&narrowed);
}

/* Just after the last entry that follows `from_ns` with no gap of a year. */
static int64_t end_of_stretch(const struct ledger_reader *reader, int64_t from_ns, int64_t most_ns)
{
    for (int64_t end_ns = from_ns + 1;;) {
        struct span year = {end_ns, end_ns + MIN(YEAR_NS, most_ns - end_ns)};
        int64_t later_ns = extent_within(reader, year).to_ns;

        if (later_ns <= end_ns)
            return end_ns;
        end_ns = later_ns;
    }
}

static struct span latest_stretch(const struct ledger_reader *reader)
{
    struct span seen = ledger_extent(reader);
    struct span stretch = seen;

    for (int64_t at_ns = seen.from_ns; at_ns < seen.to_ns;) {
        stretch = (struct span){at_ns, end_of_stretch(reader, at_ns, seen.to_ns)};
        at_ns = ledger_next_time(reader, stretch.to_ns);
        if (at_ns > clock_wall_ns())
            break;
    }
    return stretch;
}

struct axis axis_of_entries(const struct ledger_reader *reader)
{
    return axis_over(latest_stretch(reader));
}
