#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coll/request/choices.hpp"
#include "coll/request/problem.hpp"

// The text that FABMARK_TUNING names, which overrides the hybrid back end's choices. docs/tuning.md has the
// format.
namespace fabmark::coll {

enum class BufferKind { shared, ordinary };
enum class InPlace { no, yes };

constexpr auto names_of(BufferKind) { return std::array{"shared", "private"}; }
constexpr auto names_of(InPlace) { return std::array{"out-of-place", "in-place"}; }

/// Bytes of one rank's input, as -S gives them.
struct SizeRange {
  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t from = 0;
  std::uint64_t below = unlimited;

  /// "16k-1m" or "1m-inf".
  std::string text() const;
};

/// The fields that are not open, as a rule has them: "algorithm=mesh tile=64k".
std::string text_of(const Choices& choices);

struct TuningRule {
  Collective collective;
  SizeRange sizes;
  std::optional<BufferKind> buffers;  ///< empty for both kinds
  std::optional<InPlace> in_place;
  Choices choices;
  std::optional<bool> take;  ///< whether libfabmark-mpi.so takes such calls
  std::size_t line = 0;
  std::string comment;

  std::string text() const;
};

struct TuningTable {
  static constexpr std::string_view any_topology = "any";

  std::string topology{any_topology};  ///< of the jobs that it is for, as Topology::text() gives it
  std::vector<TuningRule> rules;

  /// Throws a UsageError that names the line. Comments are dropped.
  static TuningTable parse(std::string_view text);

  std::string text() const;

  /// The first rule that matches, or null.
  const TuningRule* find(Collective collective, std::uint64_t bytes, BufferKind buffers,
                         InPlace in_place) const;
};

}  // namespace fabmark::coll
