pkg_check_modules(nats REQUIRED IMPORTED_TARGET libnats)
set(shared SOURCES broker.c connect.c stream.c LIBRARIES PkgConfig::glib PkgConfig::nats)
add_plugin(nats-out SOURCES out.c outbox.c ${shared})
add_plugin(nats-in SOURCES in.c puller.c ${shared})
