fabmark_component(layout SOURCES layout.cpp syntax.cpp USES fabmark_util)
if(MPI_FOUND)
  fabmark_component(mpi_layout SOURCES mpi_layout.cpp USES fabmark_layout MPI::MPI_CXX)
endif()
