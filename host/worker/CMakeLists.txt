add_host_module(worker host-journal host-follow host-config host-expr host-price host-sandbox signalbus-bus ${CMAKE_DL_LIBS})
