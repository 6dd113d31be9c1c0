fabmark_component(patterns
  SOURCES atomic_model.cpp buffers.cpp carrier.cpp datagrams.cpp exchanges.cpp link.cpp loop.cpp one_sided.cpp
          payload.cpp plan.cpp rounds.cpp staged.cpp
  USES fabmark_device fabmark_harness fabmark_transport)
