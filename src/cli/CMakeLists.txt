fabmark_component(cli USES fabmark_util)
target_link_libraries(fabmark_cli PRIVATE CLI11::CLI11)
target_compile_definitions(fabmark_cli PUBLIC FABMARK_VERSION="${PROJECT_VERSION}")
# CLI11 takes long to optimise, and runs once.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
