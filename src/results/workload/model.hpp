#pragma once

#include <cstdint>
#include <string>

#include "fabmark/types.hpp"
#include "util/units.hpp"

namespace fabmark::results {

/// A decoder-only transformer with gated feed-forward blocks, which may be a mixture of experts.
struct Model {
  static constexpr std::uint64_t most_file_bytes = MiB;

  std::uint64_t layers = 0;
  std::uint64_t hidden = 0;
  std::uint64_t heads = 0;
  std::uint64_t key_value_heads = 0;
  std::uint64_t head_size = 0;
  std::uint64_t intermediate = 0;  ///< of one expert, if there are any
  std::uint64_t vocabulary = 0;
  std::uint64_t longest_sequence = 0;
  std::uint64_t experts = 0;  ///< 0 for a dense model
  std::uint64_t experts_per_token = 1;
  bool ties_embeddings = false;
  DataType type = DataType::bf16;

  /// From the config.json of a Hugging Face model. One that the formulas below do not cover is a UsageError,
  /// which names `file` and the key.
  static Model parse(std::string_view json, const std::string& file);

  // Numbers of parameters.
  double attention() const { return real(2 * (heads + key_value_heads)) * real(head_size) * real(hidden); }
  double feed_forward() const { return 3 * real(hidden) * real(intermediate); }
  double router() const { return real(hidden) * real(experts); }
  double norm() const { return real(hidden); }
  double embedding() const { return real(vocabulary) * real(hidden); }
  double parameters() const;

 private:
  static double real(std::uint64_t number) { return static_cast<double>(number); }
};

}  // namespace fabmark::results
