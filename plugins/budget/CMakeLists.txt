add_plugin(budget SOURCES accounts.c budget.c rule.c standing.c LIBRARIES PkgConfig::glib)
