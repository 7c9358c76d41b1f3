add_host_module(worker host-journal host-config host-expr host-price signalbus-bus ${CMAKE_DL_LIBS})
