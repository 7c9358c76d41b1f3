pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
add_plugin(webhook SOURCES client.c form.c send.c summary.c throttle.c webhook.c words.c
           LIBRARIES PkgConfig::glib PkgConfig::curl)
