add_plugin(digest SOURCES digest.c figures.c schedule.c write.c LIBRARIES signalbus-ledger)
