add_plugin(budget SOURCES accounts.c answer.c books.c budget.c count.c rule.c run_label.c standing.c
           subject.c
           LIBRARIES PkgConfig::glib)
