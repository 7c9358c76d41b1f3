add_plugin(webhook NEEDS libcurl
           SOURCES client.c form.c send.c summary.c throttle.c webhook.c words.c
           LIBRARIES signalbus-http)
