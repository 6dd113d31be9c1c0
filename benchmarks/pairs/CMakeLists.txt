# The two-host programs once more, with MPI. For --pairs, those in bin/ replace themselves by these.
foreach(name pingpong bandwidth rma atomic)
  add_executable(pairs-${name} ../${name}.cpp)
  target_link_libraries(pairs-${name} PRIVATE fabmark_pairs)
  set_target_properties(pairs-${name} PROPERTIES OUTPUT_NAME fabmark-${name} UNITY_BUILD OFF
                                                 RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/fabmark/pairs)
endforeach()
