fabmark_component(datatype SOURCES mpi_layout.cpp USES fabmark_core MPI::MPI_CXX)
