fabmark_component(bootstrap
  SOURCES bootstrap.cpp candidates.cpp heartbeat.cpp negotiation.cpp socket.cpp socket_bootstrap.cpp wire.cpp
  USES fabmark_device fabmark_topo fabmark_transport)
if(MPI_FOUND)
  fabmark_component(mpi_bootstrap SOURCES heartbeat_sockets.cpp mpi_bootstrap.cpp USES fabmark_bootstrap MPI::MPI_CXX)
endif()
