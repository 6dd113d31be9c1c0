fabmark_component(device
  SOURCES device.cpp queue.cpp staging.cpp
  USES fabmark_util ${CMAKE_DL_LIBS})

if(FABMARK_CUDA)
  target_sources(fabmark_device PRIVATE cuda.cpp)
  fabmark_add_cuda_kernels(fabmark_device cuda_kernels.cu)
else()
  target_sources(fabmark_device PRIVATE no_cuda.cpp)
endif()
