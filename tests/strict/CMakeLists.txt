add_library(strict_provider MODULE control.cpp queue.cpp transfers.cpp)
target_link_libraries(strict_provider PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(strict_provider PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(strict_provider SYSTEM PRIVATE ${libfabric_INCLUDE_DIRS})

# A test that includes strict/strict.hpp links this.
add_library(test_strict INTERFACE)
add_dependencies(test_strict strict_provider)
target_compile_definitions(test_strict INTERFACE FABMARK_STRICT_PROVIDER="$<TARGET_FILE:strict_provider>")
