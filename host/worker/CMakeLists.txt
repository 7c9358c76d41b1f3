add_host_module(worker host-journal host-config host-expr signalbus-bus ${CMAKE_DL_LIBS})
