# Reports from the ledger, as HTML and CSV. Not installed, and no part of the ABI.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(signalbus-render STATIC ${sources})
target_link_libraries(signalbus-render PUBLIC signalbus-ledger)
embed_file(signalbus-render report.css)
