pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
add_plugin(otlp NEEDS libcurl
           SOURCES exporter.c ids.c otlp.c request.c span.c spool.c spool_state.c words.c
           LIBRARIES signalbus-http PkgConfig::deflate m)
