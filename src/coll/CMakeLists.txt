fabmark_component(coll
  SOURCES communicator.cpp plan.cpp tuning/tuning.cpp
          backends/mpi_backend.cpp backends/engine_backend.cpp backends/mpi_on_device.cpp
          lowering/binder.cpp lowering/device_steps.cpp lowering/rank_schedule.cpp
          runtime/context.cpp runtime/device_heap.cpp runtime/device_space.cpp runtime/engine.cpp runtime/gaps.cpp
          runtime/network.cpp runtime/progress_thread.cpp validation.cpp
          runtime/segment.cpp runtime/workspace.cpp
  USES fabmark_algorithms fabmark_cpu fabmark_device fabmark_mpi_bootstrap fabmark_transport)
