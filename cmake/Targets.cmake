# fabmark_component(NAME [SOURCES pattern...] [USES target...]) makes fabmark_NAME from one folder of src/: from all
# its .cpp files, unless SOURCES chooses.
function(fabmark_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  if(NOT arg_SOURCES)
    set(arg_SOURCES *.cpp)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_library(fabmark_${name} STATIC ${sources})
  target_include_directories(fabmark_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(fabmark_${name} PUBLIC ${arg_USES})
endfunction()

# fabmark_program(NAME target...) makes fabmark-NAME from NAME.cpp, with underscores for hyphens.
function(fabmark_program name)
  string(REPLACE "-" "_" stem ${name})
  add_executable(fabmark-${name} ${stem}.cpp)
  target_link_libraries(fabmark-${name} PRIVATE ${ARGN})
  set_target_properties(fabmark-${name} PROPERTIES UNITY_BUILD OFF)
endfunction()

# fabmark_test(SOURCES file... [USES target...] [RUNS program...]) in tests/bench/p2p makes bench_p2p_test, whose
# tests have the label bench/p2p.
function(fabmark_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "SOURCES;USES;RUNS")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE "/" "_" name ${folder})
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${arg_USES} test_support GTest::gmock_main)
  if(arg_RUNS)
    add_dependencies(${name}_test ${arg_RUNS})
  endif()
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 300 LABELS ${folder})
endfunction()
