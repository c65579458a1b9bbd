# `cmake --install` and CPack. Every path is relative to the prefix, so the installed folder can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pomona)
set(data_folder ${CMAKE_INSTALL_DATADIR}/pomona)

install(DIRECTORY include/pomona kernels/pomona TYPE INCLUDE FILES_MATCHING PATTERN *.hpp PATTERN instances EXCLUDE)
# In the repository's own layout, so that the pages' links hold.
install(DIRECTORY data docs DESTINATION ${data_folder})
install(DIRECTORY examples/embed DESTINATION ${data_folder}/examples)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${data_folder})
if(TARGET pomona_cli)
  install(TARGETS pomona_cli)
  # The notices of what is compiled into the program, as Debian's packages give them.
  foreach(package libcli11-dev libstb-dev libxsimd-dev nlohmann-json3-dev)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION ${data_folder}/notices RENAME ${package}.txt OPTIONAL)
  endforeach()
endif()

# One file for each target, so that a project loads only those whose dependencies it has.
foreach(target pomona pomona_labels pomona_cuda)
  if(TARGET ${target})
    string(REPLACE pomona_ "" name ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS ${target} EXPORT ${name}-target INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(EXPORT ${name}-target NAMESPACE pomona:: DESTINATION ${package_folder})
  endif()
endforeach()

configure_package_config_file(cmake/pomona-config.cmake.in package_files/pomona-config.cmake
                              INSTALL_DESTINATION ${package_folder} PATH_VARS data_folder)
write_basic_package_version_file(package_files/pomona-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package_files/ DESTINATION ${package_folder})
install(FILES cmake/dependencies.cmake cmake/fast_by_default.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_SYSTEM_NAME linux-${POMONA_CPU})
include(CPack)
