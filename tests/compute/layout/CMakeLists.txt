fabmark_test(SOURCES mpi_layout_test.cpp USES fabmark_mpi_layout fabmark_cpu)
