add_plugin(alert SOURCES agenda.c alert.c answer.c archive.c count.c grouping.c judge.c keys.c
           measure.c notice.c posting.c rule.c state.c timeline.c window.c
           LIBRARIES PkgConfig::glib m)
