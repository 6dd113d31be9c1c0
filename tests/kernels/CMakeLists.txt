fabmark_test(kernels SOURCES copy_test.cpp kernel_test.cpp layout_test.cpp USES fabmark_kernels PkgConfig::highway)
