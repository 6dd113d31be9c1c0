#pragma once

#include <string>

#include "cluster/script_run.hpp"

namespace fabmark::test {

/// Runs a bash script in one boot of scripts/rdma-guest, which has the cards rxe0 (10.9.0.1) and rxe1
/// (10.9.0.2). Both of its streams come back as `outcome.out`.
inline ScriptRun run_in_guest(const std::string& script) {
  // --pairs starts programs that lie beside the folder on PATH, as do the libraries.
  return run_script("GUEST_SHARE='" FABMARK_BIN_DIR "/../libexec:" FABMARK_BIN_DIR
                    "/../lib' GUEST_OUT=.. exec rdma-guest 'cd $OUT/files && bash ../script'",
                    script);
}

}  // namespace fabmark::test
