option(FABMARK_CUDA "Build --memory cuda, which needs the CUDA toolkit" OFF)
if(NOT FABMARK_CUDA)
  return()
endif()

find_package(CUDAToolkit 12 REQUIRED)
if(NOT DEFINED CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Later GPUs compile the last one's PTX when they load it.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
set(CMAKE_CUDA_STANDARD 17)
enable_language(CUDA)

# fabmark_add_cuda_kernels(TARGET SOURCE) adds a .cu file and the CUDA runtime to a component.
# The runtime is static and looks for the driver at its first call, so programs start without one.
function(fabmark_add_cuda_kernels target source)
  # A target of its own keeps the host compiler's options from nvcc, and nvcc's command from clang-tidy.
  add_library(${target}_kernels OBJECT ${source})
  set_target_properties(${target}_kernels PROPERTIES
    COMPILE_OPTIONS "" EXPORT_COMPILE_COMMANDS OFF POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target}_kernels PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  if(FABMARK_WERROR)
    target_compile_options(${target}_kernels PRIVATE --Werror=all-warnings)
  endif()
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_kernels>)
  target_link_libraries(${target} PRIVATE CUDA::cudart_static)
endfunction()
