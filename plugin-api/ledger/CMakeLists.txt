# The ledger's format, its writer and its queries. Not installed, and no part of the ABI.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(signalbus-ledger STATIC ${sources})
target_link_libraries(signalbus-ledger PUBLIC common PkgConfig::sqlite3)
