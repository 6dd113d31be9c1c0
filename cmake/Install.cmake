include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The three components become the Debian packages fabmark, libfabmark0.2 and libfabmark-dev.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME programs)

# Each program writes its own manual page and completion, from the options that it parses.
get_directory_property(programs DIRECTORY benchmarks BUILDSYSTEM_TARGETS)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/man/man1 ${PROJECT_BINARY_DIR}/completions)
foreach(program IN LISTS programs)
  string(REPLACE _command "" name ${program}) # the target of `fabmark` itself is fabmark_command
  set(page ${PROJECT_BINARY_DIR}/man/man1/${name}.1)
  set(completion ${PROJECT_BINARY_DIR}/completions/${name})
  add_custom_command(OUTPUT ${page} ${completion}
                     COMMAND ${program} --print-manual-page > ${page}
                     COMMAND ${program} --print-bash-completion > ${completion}
                     DEPENDS ${program} VERBATIM)
  list(APPEND pages ${page})
  list(APPEND completions ${completion})
endforeach()
add_custom_target(manual ALL DEPENDS ${pages})

install(TARGETS ${programs})
file(RELATIVE_PATH bin ${CMAKE_INSTALL_FULL_LIBEXECDIR}/fabmark ${CMAKE_INSTALL_FULL_BINDIR})
fabmark_link_fabtests_names(${PROJECT_BINARY_DIR}/installed_links ${bin})
install(DIRECTORY ${PROJECT_BINARY_DIR}/installed_links/ DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/fabmark)
if(TARGET fabmark_pairs)
  get_directory_property(twins DIRECTORY benchmarks/pairs BUILDSYSTEM_TARGETS)
  cmake_path(REPLACE_FILENAME CMAKE_INSTALL_BINDIR libexec/fabmark/pairs OUTPUT_VARIABLE twins_folder)
  install(TARGETS ${twins} DESTINATION ${twins_folder})
endif()
install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${completions} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

if(TARGET fabmark)
  set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fabmark)
  install(TARGETS fabmark EXPORT fabmark LIBRARY COMPONENT library NAMELINK_COMPONENT development
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY include/fabmark TYPE INCLUDE COMPONENT development)
  install(DIRECTORY examples TYPE DOC)
  install(EXPORT fabmark NAMESPACE fabmark:: FILE fabmark-targets.cmake DESTINATION ${config_folder}
          COMPONENT development)
  write_basic_package_version_file(fabmark-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES cmake/fabmark-config.cmake ${PROJECT_BINARY_DIR}/fabmark-config-version.cmake
          DESTINATION ${config_folder} COMPONENT development)
endif()
if(TARGET fabmark_pmpi)
  install(TARGETS fabmark_pmpi LIBRARY COMPONENT library NAMELINK_COMPONENT development)
  cmake_path(REPLACE_FILENAME CMAKE_INSTALL_BINDIR libexec/fabmark OUTPUT_VARIABLE recorder_folder)
  install(TARGETS fabmark_recorder DESTINATION ${recorder_folder})
endif()
