add_plugin(digest NEEDS sqlite3 SOURCES digest.c figures.c schedule.c write.c
           LIBRARIES signalbus-ledger)
