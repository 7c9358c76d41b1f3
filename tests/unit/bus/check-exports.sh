#!/bin/sh
# Usage: check-exports.sh LIBRARY HEADER
# Fails unless the library exports exactly the functions that the header declares.
set -eu

exported=$(nm -D --defined-only --without-symbol-versions "$1" | awk '$2 != "A" {print $3}' | sort)
declared=$(sed -n 's/^SB_EXPORT .*\(sb_bus_[a-z_]*\)(.*/\1/p' "$2" | sort)
printf 'exported:\n%s\ndeclared:\n%s\n' "$exported" "$declared"
[ -n "$declared" ] && [ "$exported" = "$declared" ]
