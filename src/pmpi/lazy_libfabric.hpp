#pragma once

namespace fabmark::pmpi {

/// Must come before the first call of libfabric, and throws a FabricError if that cannot be loaded.
///
/// Linking it would cost every program 0.2 s on Debian, and give it the signal handlers of a provider's
/// library. A job on one node never needs it.
void load_libfabric();

}  // namespace fabmark::pmpi
