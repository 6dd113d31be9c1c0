if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Option structs are filled with designated initialisers that leave most fields at their defaults.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
# GCC 12 sees overlapping copies in correct uses of std::string, depending on what it inlines.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
endif()
if(FABMARK_WERROR)
  add_compile_options(-Werror)
endif()

# The same objects go into the programs and the shared library. Nothing may replace their functions, so calls stay
# as direct as in a program.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)

# An installed program loads the libfabric and the MPI that it was built with, wherever they are.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Loading libfabric costs 0.2 s on Debian, which programs that never call it should not pay.
add_link_options(LINKER:--as-needed)

if(FABMARK_SANITIZE)
  add_compile_options(-fsanitize=${FABMARK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${FABMARK_SANITIZE})
endif()

# A unity build compiles each target as one file. GCC then takes each source for a header, and warns of coroutines that
# use its private types.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
