# fabmark_link_fabtests_names(FOLDER BIN) fills FOLDER with links from the names of fabtests' benchmarks to the programs in
# BIN, which may be relative to FOLDER. A program takes its pattern from the name: see src/bench/p2p/fabtests_words.cpp.
function(fabmark_link_fabtests_names folder bin)
  set(pingpong msg_pingpong dgram_pingpong rdm_pingpong rdm_tagged_pingpong rdm_cntr_pingpong)
  set(bandwidth msg_bw rdm_bw rdm_bw_mt rdm_tagged_bw)
  set(rma rma_bw rma_pingpong)
  set(atomic rdm_atomic)
  file(MAKE_DIRECTORY ${folder})
  foreach(program IN ITEMS pingpong bandwidth rma atomic)
    foreach(name IN LISTS ${program})
      file(CREATE_LINK ${bin}/fabmark-${program} ${folder}/fi_${name} SYMBOLIC)
    endforeach()
  endforeach()
endfunction()

# They stay out of bin, where they would hide the real ones.
fabmark_link_fabtests_names(${PROJECT_BINARY_DIR}/libexec/fabmark ../../bin)
