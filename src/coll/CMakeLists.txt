# Each folder uses only those before it: request, tuning, algorithms, lowering, runtime, select, backends, plan.
fabmark_component(coll SOURCES runtime/*.cpp select/*.cpp backends/*.cpp plan/*.cpp USES fabmark_lowering fabmark_mpi_bootstrap)
