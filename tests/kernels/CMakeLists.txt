fabmark_test(kernels
  SOURCES copy_test.cpp kernel_test.cpp layout_test.cpp program_test.cpp
  USES fabmark_roofline PkgConfig::highway
  RUNS fabmark-copy)
