add_plugin(cost-logger SOURCES cost-logger.c line.c totals.c LIBRARIES PkgConfig::glib)
