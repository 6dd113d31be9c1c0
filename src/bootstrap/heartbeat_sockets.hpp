#pragma once

#include <optional>
#include <vector>

#include "bootstrap/mpi_bootstrap.hpp"
#include "bootstrap/socket.hpp"

namespace fabmark::bootstrap {

/// Connects every rank to rank 0 by TCP, all together. Rank 0 gets the sockets of ranks 1 to P - 1 in order,
/// and each of those gets one. All get nothing if any rank finds no way to rank 0.
std::optional<std::vector<Socket>> connect_to_rank_0(MpiBootstrap& bootstrap);

}  // namespace fabmark::bootstrap
