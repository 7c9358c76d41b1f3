file(GLOB sources CONFIGURE_DEPENDS *.c)
add_plugin(console SOURCES ${sources} LIBRARIES signalbus-render)
embed_file(console console.css)
embed_file(console console.js)
