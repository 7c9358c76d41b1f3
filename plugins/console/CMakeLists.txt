file(GLOB sources CONFIGURE_DEPENDS *.c)
add_plugin(console NEEDS sqlite3 SOURCES ${sources} EMBED console.css console.js
           LIBRARIES signalbus-render)
