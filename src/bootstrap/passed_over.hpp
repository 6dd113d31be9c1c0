#pragma once

#include <string>

namespace fabmark::bootstrap {

/// A provider or a card that is present and was not used.
struct PassedOver {
  std::string what;  ///< "mlx5_1", or "verbs;ofi_rxm on mlx5_0"
  std::string why;
  bool is_faster = true;  ///< than the provider that runs; false for another rail of that provider

  std::string text() const { return what + ": " + why; }
  std::string remark() const { return "passed over " + text(); }
};

}  // namespace fabmark::bootstrap
