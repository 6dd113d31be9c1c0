fabmark_component(collective
  SOURCES baseline.cpp binder.cpp communicator.cpp context.cpp device_heap.cpp device_space.cpp
          device_steps.cpp draft.cpp engine.cpp gaps.cpp interfaces.cpp network.cpp pipeline.cpp plan.cpp
          request.cpp round_trip.cpp server.cpp tuning.cpp workspace.cpp
  USES fabmark_device fabmark_kernels fabmark_node fabmark_schedule fabmark_team fabmark_transport)
