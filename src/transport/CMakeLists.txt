fabmark_component(transport
  SOURCES atomic.cpp connection.cpp device_memory.cpp endpoint.cpp handle.cpp progress.cpp provider.cpp shm_files.cpp
  USES fabmark_util PkgConfig::libfabric)
