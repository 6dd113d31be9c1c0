#include "coll/plan/validation.hpp"

#include <fmt/format.h>

#include <array>
#include <functional>

#include "coll/algorithms/catalog.hpp"
#include "coll/backends/backend.hpp"

namespace fabmark::coll {
namespace {

using bootstrap::OptionValue;

void require_types(const Request& request) {
  if (!only_moves_data(request.collective)) {
    require_arithmetic(request.input.type);
    require_arithmetic(request.output.type);
  }
  const Area other = is_allgather_add(request.collective) ? Area::addend : Area::output;
  if (request.buffer(other).type != request.input.type) {
    fail<UsageError>("`{}` is {}, but `{}` is {}", buffer_name(request.collective, Area::input),
                     name_of(request.input.type), buffer_name(request.collective, other),
                     name_of(request.buffer(other).type));
  }
}

void require_counts(std::span<const std::size_t> counts, int ranks) {
  if (std::ssize(counts) != ranks) fail<UsageError>("there are {} counts for {} ranks", counts.size(), ranks);
  std::ptrdiff_t total = 0;
  for (const std::size_t count : counts) total = compute::checked_offset(total, count, 1);
}

/// Null if all blocks are of one length.
std::shared_ptr<Counts> counts_of(const Request& request, int rank, int ranks) {
  if (!request.counts) return nullptr;
  require_counts(*request.counts, ranks);
  auto counts = std::make_shared<Counts>(request.collective, *request.counts);
  if (request.collective == Collective::alltoall) {
    require_counts(request.receive_counts, ranks);
    counts->add_rank(rank, *request.counts, request.receive_counts);
  }
  return counts;
}

/// The length of one rank's block, or of the longest that this rank knows of.
std::size_t block_length(const Request& request, int ranks) {
  if (request.counts) return std::ranges::max(*request.counts);
  const Blocks blocks = blocks_of(request.collective, ranks);
  return blocks.input == 1 ? request.input.count
                           : request.output.count / std::max<std::size_t>(blocks.output, 1);
}

void require_lengths(const ValidRequest& request, int rank, int ranks) {
  const Problem& problem = request.problem;
  for (const Area area : {Area::output, Area::input, Area::addend}) {
    const std::size_t count = request.buffer(area).count;
    const std::size_t needed = BlockList(problem, area, rank, ranks).elements();
    compute::checked_offset(0, count, 1);
    if (count == needed) continue;
    fail<UsageError>("`{}` has {} elements, but {} on {} ranks with {} needs {}",
                     buffer_name(request.collective, area), count, name_of(request.collective), ranks,
                     request.counts ? "these counts" : fmt::format("blocks of {}", problem.count), needed);
  }
}

void require_addresses(const Request& request, const Addresses& at) {
  for (const Area area : {Area::output, Area::input, Area::addend}) {
    const Input buffer = request.buffer(area);
    const std::string_view name = buffer_name(request.collective, area);
    const bool empty = buffer.count == 0 || (request.layout && request.layout->size() == 0);
    if (!empty && at.of(area) == nullptr) fail<UsageError>("`{}` is a null pointer", name);
    if (reinterpret_cast<std::uintptr_t>(at.of(area)) % size_of(buffer.type) != 0) {
      fail<UsageError>("`{}` is not aligned for {}", name, name_of(buffer.type));
    }
  }
}

/// Whether the buffers coincide in the way that the algorithms expect in place. Other overlaps throw. A rank
/// with no input or no output cannot tell.
std::optional<bool> is_in_place(const ValidRequest& request, const Addresses& at, int rank) {
  const std::span<const std::byte> out = request.bytes(Area::output, at);
  if (out.empty() || request.bytes(Area::input, at).empty()) return std::nullopt;
  if (request.layout) return at.input == at.output;

  Problem problem = request.problem;
  problem.in_place = problem.counts == nullptr || problem.collective != Collective::alltoall;
  const BufferStarts starts(problem, rank);
  const auto address = [&](BufferRef ref) {
    return at.of(ref.area) + ref.offset * size_of(request.output.type);
  };
  bool in_place = false;
  for (const Area area : {Area::input, Area::addend}) {
    const std::span<const std::byte> in = request.bytes(area, at);
    const std::less<> before;
    if (in.empty() || !before(in.data(), out.data() + out.size()) ||
        !before(out.data(), in.data() + in.size()))
      continue;
    if (!problem.in_place)
      fail<UsageError>("`in` overlaps `out`, but an alltoall of uneven counts cannot run in place");
    const BufferRef ref = starts.start_of(area);
    in_place = ref.area == starts.output.area && request.input.type == request.output.type &&
               address(ref) == in.data() && address(starts.output) == out.data();
    if (!in_place) {
      fail<UsageError>("`{}` overlaps `out`, but not as {} in place needs",
                       buffer_name(request.collective, area), name_of(request.collective));
    }
  }
  return in_place;
}

bool is_shared(const ValidRequest& request, const Addresses& at) {
  return std::ranges::all_of(callers_areas, [&](Area area) {
    return request.bytes(area, at).empty() ||
           SharedHeap::of_this_process().segment_of(request.bytes(area, at));
  });
}

/// Checks what one rank can check alone, and describes the problem as that rank sees it.
void validate_locally(ValidRequest& request, int rank, int ranks) {
  require_algorithm(request.collective, request.options.algorithm, request.counts.has_value());
  if (request.root < 0 || request.root >= ranks)
    fail<UsageError>("the root is {}, but the ranks are 0 to {}", request.root, ranks - 1);
  const Area ignored = rank == request.root ? Area::none : roots_area(request.collective);
  if (ignored == Area::input) request.input = {nullptr, 0, request.output.type};
  if (ignored == Area::output) request.output = {nullptr, 0, request.input.type};
  require_types(request);

  request.owned_counts = counts_of(request, rank, ranks);
  Problem& problem = request.problem = {
      .collective = request.collective,
      .count = block_length(request, ranks),
      .element_size = size_of(request.type_of(Area::message)),
      .root = request.root,
      .packed = request.layout.has_value(),
      .averages = request.op == ReduceOp::avg && ranks > 1,
      .widens = request.sums() && reduces(request.collective) && size_of(request.input.type) == 2,
      .counts = request.owned_counts.get()};
  require_lengths(request, rank, ranks);
  require_addresses(request, request.addresses());
  if (request.layout) {
    request.footprint = compute::footprint(*request.layout, problem.count);
    problem.count *= request.layout->size();
  }
}

std::int64_t hash_of(std::span<const std::byte> bytes) {
  return static_cast<std::int64_t>(
      std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
}

std::string size_text(const ValidRequest& request) {
  const Problem& problem = request.problem;
  if (!request.counts)
    return fmt::format("{} elements ({} bytes)", problem.count, problem.count * size_of(request.input.type));
  const std::span counts = *request.counts;
  if (request.collective == Collective::alltoall) return "uneven counts";
  return counts.size() <= 16
             ? fmt::format("counts {}", fmt::join(counts, ","))
             : fmt::format("counts with checksum {:x}", hash_of(std::as_bytes(counts)) & 0xFFFFFFFF);
}

/// What all ranks must ask for alike.
std::vector<OptionValue> terms_of(const ValidRequest& request) {
  const auto text = [](auto value) { return std::string(name_of(value)); };
  return {{"the collective", text(request.collective)},
          {"the input's type", text(request.input.type)},
          {"the output's type", text(request.output.type)},
          {"the size", size_text(request)},
          {"the operation", text(request.op)},
          {"the root", std::to_string(request.root)},
          {"the buffers", request.layout ? "with gaps" : "without gaps"},
          {"the back end", text(request.options.backend)},
          {"the algorithm", text(request.options.algorithm)},
          {"the tile's bytes", std::to_string(request.options.tile_bytes)}};
}

/// All ranks together. Each checks that it expects what the others send, and learns where its neighbours'
/// blocks lie.
void complete_alltoall_counts(const ValidRequest& request, Context& context) {
  bootstrap::MpiBootstrap& bootstrap = context.bootstrap();
  const std::span expected = request.receive_counts;
  const std::vector arriving = bootstrap.alltoall(*request.counts);
  bootstrap.together([&] {
    const auto [sent, wanted] = std::ranges::mismatch(arriving, expected);
    if (sent == arriving.end()) return;
    fail<UsageError>("rank {} sends {} elements to rank {}, which expects {}", sent - arriving.begin(), *sent,
                     bootstrap.rank(), *wanted);
  });
  if (request.options.backend != Backend::hybrid) return;

  std::vector<std::size_t> both = *request.counts;
  both.insert(both.end(), expected.begin(), expected.end());
  const std::string own(reinterpret_cast<const char*>(both.data()), both.size() * sizeof both[0]);
  for (const int rank : context.node()) {
    if (rank == bootstrap.rank()) continue;
    if (rank > bootstrap.rank()) bootstrap.send(rank, own);
    bootstrap.receive(rank).copy(reinterpret_cast<char*>(both.data()), own.size());
    if (rank < bootstrap.rank()) bootstrap.send(rank, own);
    request.owned_counts->add_rank(rank, std::span(both).first(expected.size()),
                                   std::span(both).last(expected.size()));
  }
}

}  // namespace

std::string_view buffer_name(Collective collective, Area area) {
  if (area == Area::output) return "out";
  if (area == Area::addend) return "x2";
  return is_allgather_add(collective) ? "x1" : "in";
}

ValidRequest validate(Request asked, Context& context) {
  // The ranks learn the maximum of each of these in one message. max(h) == ~max(~h) only if all hashes h are
  // equal. `in_place` and `out_of_place` are 1 + the number of a rank whose buffers are so, or else 0.
  enum Fact : std::size_t {
    terms,
    not_terms,
    gaps,
    not_gaps,
    ordinary,
    longest,
    in_place,
    out_of_place,
    facts
  };
  std::array<std::int64_t, facts> most{};
  bootstrap::MpiBootstrap& bootstrap = context.bootstrap();
  ValidRequest request{std::move(asked)};
  Problem& problem = request.problem;
  bootstrap.together(
      [&] {
        validate_locally(request, bootstrap.rank(), bootstrap.size());
        if (request.op == ReduceOp::avg && context.device_heap() != nullptr)
          fail<UsageError>("avg needs host memory: no kernel divides on the GPU");
        const std::string text = joined(terms_of(request), "\n", &OptionValue::value);
        most[terms] = hash_of(std::as_bytes(std::span(text)));
        if (request.layout)
          most[gaps] = hash_of(std::as_bytes(request.layout->runs())) ^ request.layout->extent();
        most[not_terms] = ~most[terms];
        most[not_gaps] = ~most[gaps];
        most[ordinary] = context.device_heap() != nullptr || !is_shared(request, request.addresses()) ? 1 : 0;
        most[longest] = static_cast<std::int64_t>(problem.count);
        if (const std::optional<bool> is = is_in_place(request, request.addresses(), bootstrap.rank()))
          most[*is ? in_place : out_of_place] = 1 + bootstrap.rank();
      },
      most);
  if (most[terms] != ~most[not_terms]) bootstrap.require_same(terms_of(request));
  if (most[in_place] != 0 && most[out_of_place] != 0) {
    fail<UsageError>("the ranks disagree on the buffers: in place on rank {}, but out of place on rank {}",
                     most[in_place] - 1, most[out_of_place] - 1);
  }
  if (request.counts && request.collective == Collective::alltoall)
    complete_alltoall_counts(request, context);
  problem.ignores_caches = context.oversubscribed() || context.device_heap() != nullptr;
  request.shared_buffers = most[ordinary] == 0;
  request.same_gaps = most[gaps] == ~most[not_gaps];
  problem.in_place = most[in_place] != 0;
  problem.length = problem.count = static_cast<std::size_t>(most[longest]);
  return request;
}

void validate_addresses(const ValidRequest& request, const Addresses& at, int rank) {
  const Problem& problem = request.problem;
  require_addresses(request, at);
  if (is_in_place(request, at, rank).value_or(problem.in_place) != problem.in_place)
    fail<UsageError>("the plan was made {} place, and its new buffers must be too",
                     problem.in_place ? "in" : "out of");
  if (request.shared_buffers && request.options.backend == Backend::hybrid && !is_shared(request, at)) {
    fail<UsageError>(
        "the plan was made on memory from Communicator::allocate, and its new buffers must be too. "
        "A plan that is made on ordinary memory takes any");
  }
}

}  // namespace fabmark::coll
