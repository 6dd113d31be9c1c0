fabmark_component(collective
  SOURCES baseline.cpp binder.cpp communicator.cpp context.cpp draft.cpp engine.cpp interfaces.cpp network.cpp
          pipeline.cpp plan.cpp request.cpp server.cpp tuning.cpp workspace.cpp
  USES fabmark_kernels fabmark_node fabmark_schedule fabmark_team fabmark_transport)
