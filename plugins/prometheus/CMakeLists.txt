add_plugin(prometheus SOURCES exposition.c prometheus.c table.c LIBRARIES PkgConfig::glib)
