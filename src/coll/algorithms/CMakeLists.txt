fabmark_component(algorithms
  SOURCES allgather.cpp allreduce.cpp alltoall.cpp barrier.cpp broadcast.cpp catalog.cpp reduce_scatter.cpp
          stages.cpp
  USES fabmark_topo)
fabmark_component(checker SOURCES checker.cpp model.cpp USES fabmark_algorithms)
