fabmark_test(SOURCES copy_test.cpp kernel_test.cpp layout_test.cpp USES fabmark_cpu PkgConfig::highway)
