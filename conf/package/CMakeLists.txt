# What `cmake --install` adds to the programs, and the Debian package.
include(CMakePackageConfigHelpers)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/signalbus)
write_basic_package_version_file(signalbus-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT signalbus-targets NAMESPACE signalbus:: DESTINATION ${cmake_folder})
install(FILES signalbus-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/signalbus-config-version.cmake
        DESTINATION ${cmake_folder})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(signalbus.pc.in signalbus.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/signalbus.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES signalbus.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES signalbus.bash RENAME signalbus
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ../../README.md ../../LICENSE TYPE DOC)
install(DIRECTORY ../../docs TYPE DOC)
set(units signalbus.service signalbus-prices.service signalbus-prices.timer)
install(FILES signalbus.ini ${units} ../events.jsonl ../alerts.yml
              ../grafana-dashboard.json DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

# These lie outside any prefix, so only the package has them.
set(system COMPONENT system EXCLUDE_FROM_ALL)
install(FILES signalbus.ini DESTINATION /etc/signalbus ${system})
install(DIRECTORY DESTINATION /etc/signalbus/conf.d ${system})
install(FILES signalbus.logrotate RENAME signalbus DESTINATION /etc/logrotate.d ${system})
install(FILES ${units} DESTINATION /lib/systemd/system ${system})

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};signalbus;ALL;/"
                                 "${PROJECT_BINARY_DIR};signalbus;system;/")
set(CPACK_PACKAGE_CONTACT "The signalbus authors")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Prices model calls exactly, journals events to disk, and hands them to isolated plugins.")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, init-system-helpers, passwd, tzdata")
# From Debian 13 on, it has the older names of zones, such as US/Eastern and CET.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS tzdata-legacy)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(control_files postinst prerm postrm conffiles)
list(TRANSFORM control_files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/
     OUTPUT_VARIABLE CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA)
include(CPack)
