fabmark_component(team SOURCES team.cpp USES fabmark_core MPI::MPI_CXX)
