# What `cmake --install` and `cpack` deliver.
include(GNUInstallDirs)

install(TARGETS respite)
# Debian 12's runtime libraries are older than the compiler's, so Respite brings its own. Linking them statically
# would put two of each in one process, since Debian's C++ libraries ask for the shared ones.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/runtime)
foreach(library libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library}
    OUTPUT_VARIABLE original OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(stripped ${PROJECT_BINARY_DIR}/runtime/${library})
  install(CODE "execute_process(COMMAND [[${CMAKE_STRIP}]] -o [[${stripped}]] [[${original}]]
    COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${stripped} DESTINATION lib/respite)
endforeach()
install(FILES deploy/debian/copyright TYPE DOC)
# Otherwise CMake keeps room for the path with empty entries, which the loader takes for the current directory.
set_target_properties(respite PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/respite" BUILD_WITH_INSTALL_RPATH ON)

install(FILES deploy/debian/respite.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES config.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/respite)
install(FILES deploy/debian/respite.service DESTINATION lib/systemd/system)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Respite maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Redis sidecar that stops cache stampedes")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Respite sits between an app and Redis. It gives the app a private key space,
TTLs that survive careless writes, and one recompute per cache miss.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Read at run time, for rediss:// and for `daily`, so the linker knows nothing of them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, tzdata")
include(CPack)
