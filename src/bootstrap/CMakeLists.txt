fabmark_component(bootstrap SOURCES socket.cpp USES fabmark_util)
if(MPI_FOUND)
  fabmark_component(mpi_bootstrap SOURCES heartbeat.cpp heartbeat_sockets.cpp mpi_bootstrap.cpp
                    USES fabmark_bootstrap MPI::MPI_CXX)
endif()
