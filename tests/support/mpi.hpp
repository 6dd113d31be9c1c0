#pragma once

#include <string>

#include "support/process.hpp"

namespace fabmark::test {

/// The start of a shell command that runs a program on this many ranks, on loopback only, as root or not.
/// Set variables for the ranks with `env` after it.
inline std::string mpirun(int ranks) {
  return "OMPI_MCA_odls_base_sigkill_timeout=0 exec '" FABMARK_SOURCE_DIR "/scripts/local-mpirun' -np " +
         std::to_string(ranks) + " ";
}

/// The same over hosts made of network namespaces; `shape` is ranks per host, as "3,1".
inline std::string fake_nodes(const std::string& shape) {
  return "OMPI_MCA_odls_base_sigkill_timeout=0 exec '" FABMARK_SOURCE_DIR "/scripts/fake-nodes' " + shape +
         " ";
}

}  // namespace fabmark::test

#define SKIP_WITHOUT_FAKE_NODES()                                                \
  SKIP_WITHOUT_NAMESPACES();                                                     \
  if (::fabmark::test::run("mpirun --version | grep -q 'Open MPI'").status != 0) \
  GTEST_SKIP() << "scripts/fake-nodes needs Open MPI"
