fabmark_component(apps USES fabmark_bench_coll fabmark_document)
target_link_libraries(fabmark_apps PRIVATE Eigen3::Eigen)
# Ranks already use the cores.
target_compile_definitions(fabmark_apps PRIVATE EIGEN_DONT_PARALLELIZE)
if(MKL_FOUND)
  target_link_libraries(fabmark_apps PRIVATE MKL::MKL)
  target_compile_definitions(fabmark_apps PRIVATE FABMARK_MKL)
  # oneMKL's libraries call each other without naming each other.
  target_link_options(fabmark_apps INTERFACE LINKER:--no-as-needed)
endif()
