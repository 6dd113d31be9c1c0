fabmark_component(loops
  SOURCES atomic_model.cpp buffers.cpp carrier.cpp channel.cpp config.cpp datagrams.cpp exchanges.cpp loop.cpp
          one_sided.cpp payload.cpp rounds.cpp staged.cpp
  USES fabmark_device fabmark_harness fabmark_transport)
