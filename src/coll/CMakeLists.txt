# Each folder uses only those before it: request, tuning, algorithms, lowering, runtime, backends.
fabmark_component(coll SOURCES *.cpp backends/*.cpp runtime/*.cpp USES fabmark_lowering fabmark_mpi_bootstrap)
