file(GLOB sources CONFIGURE_DEPENDS *.cpp compare/*.cpp html/*.cpp import/*.cpp schema/*.cpp)
fabmark_test(
  SOURCES ${sources}
  USES fabmark_html
  RUNS fabmark-ab fabmark-compare fabmark-pingpong fabmark-report)

add_subdirectory(accept)
add_subdirectory(gate)
add_subdirectory(trend)
