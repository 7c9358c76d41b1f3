add_plugin(ledger NEEDS sqlite3 SOURCES ledger.c LIBRARIES signalbus-ledger)
