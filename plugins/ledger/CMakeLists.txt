pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)

# The file format, which signalbus-report shares.
add_library(ledger-format STATIC cell.c db.c names.c scan.c schema.c summary.c tally.c)
target_include_directories(ledger-format INTERFACE ${PROJECT_SOURCE_DIR}/plugins)
target_link_libraries(ledger-format PUBLIC plugin-api PkgConfig::glib PkgConfig::sqlite)

add_plugin(ledger SOURCES adopt.c entry.c keys.c ledger.c retention.c store.c
           LIBRARIES ledger-format)
