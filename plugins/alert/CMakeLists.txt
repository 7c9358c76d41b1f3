add_plugin(alert SOURCES alert.c answer.c count.c grouping.c judge.c keys.c measure.c notice.c rule.c
           state.c timeline.c window.c
           LIBRARIES PkgConfig::glib m)
