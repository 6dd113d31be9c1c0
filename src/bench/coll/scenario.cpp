#include "bench/coll/scenario.hpp"

#include <algorithm>
#include <array>

#include "coll/algorithms/catalog.hpp"
#include "coll/plan/internals.hpp"
#include "compute/cpu/dispatch.hpp"
#include "compute/cpu/pack.hpp"
#include "compute/layout/layouts.hpp"

namespace fabmark::bench {
namespace {

std::span<std::byte> bytes_of(Output block) {
  return {static_cast<std::byte*>(block.data), block.count * size_of(block.type)};
}

/// The bytes that `count` items of a layout cover, with a guard at each end.
struct GuardedRange {
  GuardedRange(const Layout& layout, std::size_t count) {
    const compute::Footprint touched = compute::footprint(layout, count);
    const auto element = static_cast<std::ptrdiff_t>(size_of(layout.type()));
    first = touched.first * element - guard;
    bytes = static_cast<std::size_t>(touched.last * element + guard - first);
  }

  static constexpr std::ptrdiff_t guard = cache_line;
  std::ptrdiff_t first;
  std::size_t bytes;
};

NodeTraffic traffic_of(const CollectiveOptions& options, Size size, const Partition& partition,
                       const topo::Topology& topology) {
  NodeTraffic traffic(topology);
  for (const std::vector<int>& members : partition) traffic.add(options, size, members);
  return traffic;
}

}  // namespace

Scenario::Scenario(Job& running, CommonStart& start, const CollectiveOptions& chosen, Size size)
    : job(running),
      common_start(start),
      options(chosen),
      group(job.group()),
      rank(group.communicator.rank()),
      ranks(group.communicator.size()),
      count(size.count),
      lengths(options, size, ranks),
      traffic(traffic_of(options, size, group.partition, job.context().topology())),
      request{.collective = options.collective,
              .output = {nullptr, 0, options.type},
              .op = options.op,
              .root = options.root,
              .counts = options.uneven() ? std::optional(lengths.held_by(rank)) : std::nullopt},
      heap_(group.context().device_heap()),
      starts_(ranks + 1),
      iteration_(group.index),  // so that the groups' data differs
      input_bytes_(size.bytes) {
  for (int block = 0; block < ranks; ++block)
    starts_[block + 1] = starts_[block] + lengths.between(rank, block);
  const std::size_t widest =
      std::max(size_of(options.type), size_of(options.out_type.value_or(options.type)));
  if (heap_ != nullptr) view_ = compute::HostView(heap_->device(), count * widest, heap_->timeout());
}

void Scenario::fill_in(const std::function<void(Scenario&)>& describe) {
  describe_ = describe;
  job.bootstrap().together([&] { describe(*this); });
}

std::unique_ptr<Scenario> Scenario::with(const CollectiveOptions& other, Size size) const {
  auto scenario = std::make_unique<Scenario>(job, common_start, other, size);
  scenario->fill_in(describe_);
  return scenario;
}

std::byte* Scenario::allocate_bytes(std::size_t bytes) {
  if (heap_ != nullptr) return on_device_.emplace_back(heap_->allocate(bytes)).data();
  if (options.buffers == BufferKind::shared)
    return shared_.emplace_back(group.communicator.allocate(bytes)).data();
  require_memory(bytes, "a buffer");
  return private_.emplace_back(bytes).data();
}

Output Scenario::allocate_elements(std::size_t elements, DataType type) {
  return {allocate_bytes(elements * size_of(type)), elements, type};
}

Output Scenario::allocate(std::size_t blocks, DataType type) {
  return allocate_elements(blocks == 1 ? lengths.of(rank) : starts_[blocks], type);
}

std::byte* Scenario::allocate(const Layout& layout) {
  const GuardedRange span(layout, count);
  return allocate_bytes(span.bytes) - span.first;
}

Output Scenario::part(Output buffer, std::size_t first, std::size_t elements) {
  return {static_cast<std::byte*>(buffer.data) + first * size_of(buffer.type), elements, buffer.type};
}

void Scenario::input(Output block, const TestData& data) {
  fills_.emplace_back([=, this] {
    view_.write(bytes_of(block),
                [&](std::span<std::byte> room) { data.fill(room.data(), block.count, iteration_); });
  });
}

void Scenario::expect(Output block, const TestData& data) {
  poisonings_.emplace_back([=, this] {
    view_.write(bytes_of(block),
                [](std::span<std::byte> room) { std::fill(room.begin(), room.end(), poison); });
  });
  checks_.emplace_back(
      [=, this] { return data.count_wrong(view_.read(bytes_of(block)).data(), block.count, iteration_); });
  reads_.emplace_back([=] { compute::read_all(bytes_of(block)); });
}

void Scenario::input(std::byte* origin, const Layout& layout, const TestData& data) {
  const std::size_t elements = count * layout.size();
  std::byte* packed = private_.emplace_back(input_bytes_).data();
  fills_.emplace_back([=, this, packer = compute::Packer(layout)] {
    data.fill(packed, elements, iteration_);
    packer.unpack(packed, 0, elements, origin);
  });
}

void Scenario::expect(std::byte* origin, const Layout& layout, const TestData& data) {
  const std::size_t elements = count * layout.size();
  const GuardedRange span(layout, count);
  const std::span covered(origin + span.first, span.bytes);
  std::byte* packed = private_.emplace_back(input_bytes_).data();
  poisonings_.emplace_back([=] { std::fill(covered.begin(), covered.end(), poison); });
  checks_.emplace_back([=, this, packer = compute::Packer(layout)] {
    packer.pack(origin, 0, elements, packed);
    const std::uint64_t wrong = data.count_wrong(packed, elements, iteration_);
    // With the data poisoned again, whatever is not poison was written to a gap.
    std::fill_n(packed, input_bytes_, poison);
    packer.unpack(packed, 0, elements, origin);
    const std::size_t stray_bytes = covered.size() - std::count(covered.begin(), covered.end(), poison);
    return wrong + divide_up(stray_bytes, size_of(data.type()));
  });
  reads_.emplace_back([=, packer = compute::Packer(layout)] {
    alignas(cache_line) std::array<std::byte, 8 * KiB> room;
    for (std::size_t done = 0, step = room.size() / packer.element_size(); done < elements; done += step)
      packer.pack(origin, done, std::min(step, elements - done), room.data());
  });
}

void Scenario::make_plans(std::size_t tile_bytes, std::span<const coll::MpiCall> mpi_calls, Point& point) {
  const std::vector<Algorithm> algorithms =
      options.algorithms.empty() ? algorithms_of(options.collective, options.uneven()) : options.algorithms;
  for (const Backend backend : options.backends) {
    for (const coll::MpiCall call : mpi_calls.first(backend == Backend::mpi ? mpi_calls.size() : 1)) {
      for (const Algorithm algorithm : algorithms)
        add_plan({backend, algorithm, tile_bytes, options.progress}, call, point);
    }
  }
  if (&group != &job.whole()) {
    const auto name = [](const BackendPlan& each) { return name_of(each.backend); };
    job.bootstrap().require_same(
        std::array{bootstrap::OptionValue{"the rows of their groups", joined(plans_, ",", name)}});
  }
  if (plans_.empty()) throw UsageError(refusal_);
}

Plan Scenario::plan(const PlanOptions& how, const coll::Choices& choices, coll::MpiCall call) const {
  coll::Request whole = request;
  whole.options = how;
  whole.choices = choices;
  whole.mpi_call = call;
  return detail::Internals::make_plan(group.communicator, std::move(whole));
}

void Scenario::add_plan(const PlanOptions& how, coll::MpiCall call, Point& point) try {
  Plan made = plan(how, {}, call);
  const auto same = [&](const BackendPlan& other) {
    return other.backend == how.backend && other.plan.algorithm() == made.algorithm() &&
           detail::Internals::request(other.plan).mpi_call == call;
  };
  if (std::ranges::none_of(plans_, same)) plans_.push_back({how.backend, std::move(made)});
} catch (const coll::BackendUnavailable& error) {
  Result row;
  row.backend = name_of(how.backend);
  row.algorithm = name_of(how.algorithm);
  row.variant = options.variant();
  if (options.collective != coll::Collective::barrier) row.dtype = name_of(options.type);
  row.bytes = input_bytes_;
  refusal_ = error.what();
  point.skip(std::move(row), refusal_);
}

void Scenario::prepare(bool for_check) {
  ++iteration_;
  if (for_check) {
    for (const auto& poisoning : poisonings_) poisoning();
  }
  rewrite_inputs();
}

void Scenario::rewrite_inputs() {
  for (const auto& fill : fills_) fill();
}

std::uint64_t Scenario::count_wrong() {
  std::uint64_t wrong = 0;
  for (const auto& check : checks_) wrong += check();
  return wrong;
}

std::uint64_t Scenario::payload() const {
  if (options.uneven()) return lengths.longest_buffer() * size_of(options.type);
  const std::size_t output = blocks_of(options.collective, ranks).output * count * options.sent_item_bytes();
  return std::max(input_bytes_, output);
}

std::uint64_t scenario_bytes(const CollectiveOptions& options, Size size, int ranks) {
  if (const std::optional<Layout> layout = options.parsed_layout()) {
    return std::min<std::uint64_t>(GuardedRange(*layout, size.count).bytes, 1024 * TiB) *
               (options.in_place ? 1 : 2) +
           3 * size.bytes;
  }
  if (options.zipf || options.matrix)
    size.count = divide_up(BlockLengths(options, size, ranks).longest_buffer(), ranks);
  coll::Blocks blocks = blocks_of(options.collective, ranks);
  if (options.in_place && options.collective == coll::Collective::gather_first) blocks.addend = 0;
  if (options.in_place && options.collective != coll::Collective::gather_first)
    (blocks.input > blocks.output ? blocks.output : blocks.input) = 0;
  return size.count * ((blocks.input + blocks.addend) * size_of(options.type) +
                       blocks.output * size_of(options.out_type.value_or(options.type)));
}

}  // namespace fabmark::bench
