# command(NAME SUMMARY target...) builds fabmark-NAME from NAME.cpp, and lists it in `fabmark` under the current group.
# Without MPI some of the targets do not exist, and the command is then listed as not built.
function(command name summary first_target)
  set(built false)
  if(TARGET ${first_target})
    fabmark_program(${name} ${first_target} ${ARGN})
    set(built true)
  endif()
  set(commands "${commands}{\"${group}\", \"${name}\", \"${summary}\", ${built}},\n" PARENT_SCOPE)
endfunction()

set(group "Two hosts")
command(pingpong "Message latency" fabmark_p2p)
command(bandwidth "Bandwidth and message rate" fabmark_p2p)
command(rma "Remote writes and reads" fabmark_p2p)
command(atomic "Remote atomic operations" fabmark_p2p)

set(group "Collectives (under mpirun or srun)")
command(allreduce "Reduce all ranks' inputs, for every rank" fabmark_bench_coll)
command(allgather "Gather all ranks' blocks, for every rank" fabmark_bench_coll)
command(allgather-add "All-gather fused with an add, and its overlap" fabmark_bench_coll)
command(reduce-scatter "Reduce, and give each rank one block" fabmark_bench_coll)
command(broadcast "Send the root's data to every rank" fabmark_bench_coll)
command(alltoall "Send a block from every rank to every rank" fabmark_bench_coll)
command(barrier "Wait until all ranks have arrived" fabmark_bench_coll)
command(kmeans "A workload on allreduce: k-means clustering" fabmark_apps)
command(svrg "A workload on allreduce: training a classifier" fabmark_apps)

set(group "Cluster checks")
command(info "Cards and providers, and which would be used" fabmark_info)
command(links "Find slow nodes and links (under mpirun or srun)" fabmark_links)
command(copy "Memory speed of one process or GPU" fabmark_memcpy)

set(group "Results")
command(compare "Say which rows became slower between two runs" fabmark_gate)
command(ab "Run two commands in turns and compare them" fabmark_gate)
command(report "Draw results as one HTML page" fabmark_gate fabmark_html)

# The target `fabmark` is the library.
file(CONFIGURE OUTPUT commands.inc CONTENT "${commands}" @ONLY)
add_executable(fabmark_command fabmark.cpp)
target_include_directories(fabmark_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fabmark_command PRIVATE fabmark_cli)
set_target_properties(fabmark_command PROPERTIES OUTPUT_NAME fabmark UNITY_BUILD OFF)
