# What libfabmark-mpi.so and the recorder of fabmark-profile share.
fabmark_component(pmpi_common USES fabmark_util MPI::MPI_CXX)
