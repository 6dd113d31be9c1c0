# Each folder uses only those before it: request, tuning, algorithms, lowering, runtime, backends.
file(GLOB backends CONFIGURE_DEPENDS backends/*.cpp)
fabmark_component(coll
  SOURCES communicator.cpp plan.cpp validation.cpp ${backends}
          runtime/context.cpp runtime/device_heap.cpp runtime/engine.cpp runtime/gaps.cpp
          runtime/network.cpp runtime/progress_thread.cpp
          runtime/segment.cpp runtime/workspace.cpp
  USES fabmark_lowering fabmark_mpi_bootstrap)
