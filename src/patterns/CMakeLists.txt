fabmark_component(patterns
  SOURCES atomic_model.cpp carrier.cpp datagrams.cpp exchanges.cpp link.cpp loop.cpp one_sided.cpp payload.cpp
          plan.cpp rounds.cpp
  USES fabmark_harness fabmark_transport)
