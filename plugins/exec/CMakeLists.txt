add_plugin(exec SOURCES command.c each.c exec.c group.c script.c stream.c
           LIBRARIES PkgConfig::glib)
