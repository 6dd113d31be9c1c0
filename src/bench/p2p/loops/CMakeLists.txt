fabmark_component(loops
  SOURCES atomic_model.cpp buffers.cpp channel.cpp config.cpp datagrams.cpp delivery.cpp loop.cpp one_sided.cpp
          payload.cpp reliable_loop.cpp staged.cpp two_sided.cpp
  USES fabmark_bootstrap fabmark_harness)
