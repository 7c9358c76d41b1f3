add_plugin(exec SOURCES command.c each.c exec.c group.c script.c stream.c watch.c
           LIBRARIES PkgConfig::glib)
