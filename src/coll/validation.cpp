#include "coll/validation.hpp"

#include <array>
#include <functional>

#include "coll/algorithms/catalog.hpp"
#include "coll/backends/backend.hpp"

namespace fabmark::coll {
namespace {

std::string_view buffer_name(Collective collective, Area area) {
  if (area == Area::output) return "out";
  if (area == Area::addend) return "x2";
  return is_allgather_add(collective) ? "x1" : "in";
}

/// The length of one rank's block, which all the buffers must fit.
std::size_t block_length(const Request& request, int ranks) {
  const Blocks blocks = blocks_of(request.collective, ranks);
  const std::size_t length = blocks.input == 1
                                 ? request.input.count
                                 : request.output.count / std::max<std::size_t>(blocks.output, 1);
  for (const Area area : {Area::output, Area::input, Area::addend}) {
    const std::size_t count = blocks.of(area);
    const Input buffer = request.buffer(area);
    const std::string_view name = buffer_name(request.collective, area);
    compute::checked_offset(0, buffer.count, 1);
    if (buffer.count != count * length) {
      fail<UsageError>("`{}` has {} elements, but {} on {} ranks with blocks of {} needs {}", name,
                       buffer.count, name_of(request.collective), ranks, length, count * length);
    }
    const bool empty = buffer.count == 0 || (request.layout && request.layout->size() == 0);
    if (!empty && buffer.data == nullptr) fail<UsageError>("`{}` is a null pointer", name);
    if (reinterpret_cast<std::uintptr_t>(buffer.data) % size_of(buffer.type) != 0) {
      fail<UsageError>("`{}` is not aligned for {}", name, name_of(buffer.type));
    }
  }
  return length;
}

void require_types(const Request& request) {
  const Area other = is_allgather_add(request.collective) ? Area::addend : Area::output;
  if (request.buffer(other).type != request.input.type) {
    fail<UsageError>("`{}` is {}, but `{}` is {}", buffer_name(request.collective, Area::input),
                     name_of(request.input.type), buffer_name(request.collective, other),
                     name_of(request.buffer(other).type));
  }
}

/// Whether the buffers coincide in the way that the algorithms expect in place. Other overlaps throw.
bool is_in_place(const Request& request, Problem problem, int rank, int ranks) {
  problem.in_place = true;
  const topo::Topology topology(std::vector<topo::Topology::Position>(ranks, {0, 0}));
  const Task task(problem, topology, rank);
  const auto address = [&](BufferRef ref) {
    return request.bytes(ref.area).data() + ref.offset * size_of(request.output.type);
  };

  const std::span<const std::byte> out = request.bytes(Area::output);
  bool in_place = false;
  for (const auto& [area, ref] : {std::pair{Area::input, task.input}, {Area::addend, task.addend}}) {
    const std::span<const std::byte> in = request.bytes(area);
    const std::less<> before;
    if (in.empty() || !before(in.data(), out.data() + out.size()) ||
        !before(out.data(), in.data() + in.size()))
      continue;
    in_place = ref.area == task.output.area && request.input.type == request.output.type &&
               address(ref) == in.data() && address(task.output) == out.data();
    if (!in_place) {
      fail<UsageError>("`{}` overlaps `out`, but not as {} in place needs",
                       buffer_name(request.collective, area), name_of(request.collective));
    }
  }
  return in_place;
}

Problem problem_of(Request& request, int rank, int ranks) {
  require_algorithm(request.collective, request.options.algorithm);
  require_types(request);
  if (request.root < 0 || request.root >= ranks)
    fail<UsageError>("the root is {}, but the ranks are 0 to {}", request.root, ranks - 1);

  Problem problem{.collective = request.collective,
                  .count = block_length(request, ranks),
                  .element_size = size_of(request.type_of(Area::message)),
                  .root = request.root,
                  .packed = request.layout.has_value()};
  if (request.layout) {
    request.footprint = compute::footprint(*request.layout, problem.count);
    problem.count *= request.layout->size();
    problem.in_place = request.input.data == request.output.data;
  } else {
    problem.in_place = is_in_place(request, problem, rank, ranks);
  }
  problem.length = problem.count;
  return problem;
}

}  // namespace

Problem validate(Request& request, bootstrap::MpiBootstrap& bootstrap) {
  Problem problem;
  bootstrap.together([&] { problem = problem_of(request, bootstrap.rank(), bootstrap.size()); });
  const auto text = [](auto value) { return std::string(name_of(value)); };
  bootstrap.require_same(std::to_array<bootstrap::OptionValue>({
      {"the collective", text(request.collective)},
      {"the input's type", text(request.input.type)},
      {"the output's type", text(request.output.type)},
      {"the size",
       fmt::format("{} elements ({} bytes)", problem.count, problem.count * size_of(request.input.type))},
      {"the operation", text(request.op)},
      {"the root", std::to_string(request.root)},
      {"the buffers",
       fmt::format("{} place{}", problem.in_place ? "in" : "out of", problem.packed ? " with gaps" : "")},
      {"the back end", text(request.options.backend)},
      {"the algorithm", text(request.options.algorithm)},
      {"the tile's bytes", std::to_string(request.options.tile_bytes)},
  }));
  return problem;
}

}  // namespace fabmark::coll
