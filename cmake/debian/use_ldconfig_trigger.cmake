# Run by cpack on the finished packages. For a library, cpack always adds scripts that call ldconfig, where Debian
# wants a trigger.
set(tree ${CPACK_TOPLEVEL_DIRECTORY}/unpacked)
set(packages ${CPACK_PACKAGE_FILES})
list(FILTER packages INCLUDE REGEX "/libfabmark[0-9][^/]*[.]deb$")
foreach(package IN LISTS packages)
  execute_process(COMMAND dpkg-deb --raw-extract ${package} ${tree} COMMAND_ERROR_IS_FATAL ANY)
  file(REMOVE ${tree}/DEBIAN/postinst ${tree}/DEBIAN/postrm)
  file(WRITE ${tree}/DEBIAN/triggers "activate-noawait ldconfig\n")
  file(CHMOD ${tree}/DEBIAN/triggers PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  execute_process(COMMAND dpkg-deb --root-owner-group --build ${tree} ${package} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
endforeach()
