fabmark_component(schedule
  SOURCES allgather.cpp allreduce.cpp alltoall.cpp barrier.cpp broadcast.cpp catalog.cpp reduce_scatter.cpp
          shape.cpp stages.cpp
  USES fabmark_core)
fabmark_component(checker SOURCES checker.cpp model.cpp USES fabmark_schedule)
