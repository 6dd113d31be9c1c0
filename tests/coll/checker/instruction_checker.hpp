#pragma once

#include <functional>
#include <string>

#include "coll/lowering/instructions.hpp"
#include "coll/lowering/rank_schedule.hpp"
#include "coll/request/request.hpp"

namespace fabmark::coll {

/// Where the buffers are, and for a device whether its messages are staged.
enum class MemoryPath { host, device, staged };

/// What to lower. The request's buffers give only their types.
struct Lowering {
  Request request;
  Problem problem;
  Strategy strategy;
  MemoryPath path = MemoryPath::host;

  /// Changes a rank's instructions before they run, for tests of the checker itself.
  std::function<void(int rank, InstructionList&)> tamper;
};

/// Lowers a problem for all ranks as a plan does, and runs the instructions of every tile twice, in one
/// thread, under the engine's rules and with the fewest slots that it may have. Returns what is wrong, or
/// nothing: a race, a deadlock, an address outside its buffer, a kernel of the wrong types, an unmatched
/// message, a barrier that lets a rank through, a wrong result, or a schedule that claims other pushes, reads
/// or streaming stores than its instructions have.
std::string check_instructions(const Lowering& lowering, const topo::Topology& topology);

}  // namespace fabmark::coll
