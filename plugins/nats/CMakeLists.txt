set(shared NEEDS libnats SOURCES broker.c connect.c stream.c
           LIBRARIES PkgConfig::glib PkgConfig::libnats)
add_plugin(nats-out SOURCES out.c outbox.c ${shared})
add_plugin(nats-in SOURCES in.c puller.c ${shared})
