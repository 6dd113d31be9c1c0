set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME fabmark-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
# Debian demands an address, and the project has none. The domain is reserved for such cases.
set(CPACK_PACKAGE_CONTACT "The fabmark authors <maintainer@fabmark.invalid>"
    CACHE STRING "The maintainer that the Debian package names")
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION
    "Ping-pong, bandwidth, RMA and atomics between two hosts, collectives under
mpirun, and tools that profile and replay a program, accept a cluster, gate a
change and find trends in the results.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# Without this, the folders of a package would get the builder's umask.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian/prepare_files.cmake)
set(CPACK_POST_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian/use_ldconfig_trigger.cmake)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SOURCE fabmark)

set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME fabmark)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SECTION net)
# Symbols alone would allow an older libfabric, which refuses the API version that the programs ask for.
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_DEPENDS "libfabric1 (>= 1.17)")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SUGGESTS bash-completion)
if(MPI_FOUND)
  set(library libfabmark${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(mpich IN_LIST MPI_CXX_LIB_NAMES)
    set(mpi_launcher mpich)
    set(mpi_headers libmpich-dev)
  else()
    set(mpi_launcher openmpi-bin)
    set(mpi_headers libopenmpi-dev)
  endif()
  string(APPEND CPACK_DEBIAN_PROGRAMS_PACKAGE_DEPENDS ", ${mpi_launcher}")
  string(APPEND CPACK_DEBIAN_PROGRAMS_PACKAGE_SUGGESTS ", libfabmark-dev")

  set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME ${library})
  set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libs)
  set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "libfabric1 (>= 1.17)")
  set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The library of collectives, and the layer that runs them under MPI programs.")
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)

  set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libfabmark-dev)
  set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "${library} (= ${PROJECT_VERSION}), ${mpi_headers}")
  # The package of 0.1 held the headers and the links too.
  set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_BREAKS "fabmark (<< 0.2)")
  set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_REPLACES "fabmark (<< 0.2)")
  set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "Headers, links and CMake files for programs that use the library.")
endif()

include(CPack)
