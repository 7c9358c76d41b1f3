#include "ledger/grouping.h"

bool grouping_has(const struct grouping *grouping, enum dimension dimension)
{
    for (size_t i = 0; i < grouping->count; i++) {
        if (grouping->by[i].dimension == dimension)
            return true;
    }
    return false;
}

bool grouping_unit(const struct grouping *grouping, enum unit *unit)
{
    for (enum dimension dimension = BY_HOUR; dimension <= BY_MONTH; dimension++) {
        if (grouping_has(grouping, dimension)) {
            *unit = (enum unit)dimension;
            return true;
        }
    }
    return false;
}
