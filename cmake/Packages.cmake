set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME fabmark-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
# Debian demands an address, and the project has none. The domain is reserved for such cases.
set(CPACK_PACKAGE_CONTACT "The fabmark authors <maintainer@fabmark.invalid>"
    CACHE STRING "The maintainer that the Debian package names")
set(CPACK_PACKAGE_DESCRIPTION
    "Ping-pong, bandwidth, RMA and atomics between two hosts, collectives under
mpirun and their C++ library, and tools that accept a cluster, gate a change
and find trends in the results.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# Without this, the folders of a package would get the builder's umask.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian/prepare_files.cmake)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Symbols alone would allow an older libfabric, which refuses the API version that the programs ask for.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfabric1 (>= 1.17)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS bash-completion)
if(MPI_FOUND)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_POST_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian/use_ldconfig_trigger.cmake)
  # The programs need the launcher of their own MPI, and users of the library need its headers.
  if(mpich IN_LIST MPI_CXX_LIB_NAMES)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", mpich")
    string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", libmpich-dev")
  else()
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", openmpi-bin")
    string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", libopenmpi-dev")
  endif()
endif()

include(CPack)
