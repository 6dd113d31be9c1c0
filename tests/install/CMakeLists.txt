add_test(NAME Install.WorksOutsideTheCheckout
         COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-install --quick ${PROJECT_BINARY_DIR})
add_test(NAME Help.EveryExampleRuns
         COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-examples ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set_tests_properties(Install.WorksOutsideTheCheckout Help.EveryExampleRuns
                     PROPERTIES TIMEOUT 300 LABELS install)
# It starts several jobs at once, which would starve a test beside it.
set_tests_properties(Help.EveryExampleRuns PROPERTIES PROCESSORS 4)

if(TARGET fabmark)
  add_executable(uses_every_export uses_every_export.cpp)
  target_link_libraries(uses_every_export PRIVATE fabmark::fabmark)
  add_test(NAME Library.ExportsWhatItsHeadersDeclare COMMAND uses_every_export)
  set_tests_properties(Library.ExportsWhatItsHeadersDeclare PROPERTIES LABELS install)
endif()
