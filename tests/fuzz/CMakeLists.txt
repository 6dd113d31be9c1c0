# fabmark_fuzzer(NAME target...) makes fuzz_NAME from NAME.cpp. Outside scripts/fuzz it is only compiled, so
# that it keeps up with the code that it calls.
function(fabmark_fuzzer name)
  if(FABMARK_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cpp)
  endif()
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
endfunction()

fabmark_fuzzer(control_message fabmark_p2p)
fabmark_fuzzer(layout fabmark_layout)
fabmark_fuzzer(option_value fabmark_util)
fabmark_fuzzer(result_file fabmark_html)
