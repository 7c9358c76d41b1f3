add_helper_program(report sqlite3 host-expr host-price signalbus-render)
