add_plugin(ledger SOURCES ledger.c LIBRARIES signalbus-ledger)
