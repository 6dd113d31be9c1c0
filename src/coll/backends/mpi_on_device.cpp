#include "coll/backends/mpi_backend.hpp"
#include "coll/lowering/device_steps.hpp"
#include "fabmark/plan.hpp"

namespace fabmark::coll {
namespace {

/// To a rank, MPI's collective is one send and two receives: the blocks before its own and those after it,
/// or for an allreduce the whole output and nothing. These are staged as the engine's messages are, in one
/// pinned buffer on which MPI works in place.
class MpiOnDevice final : public MpiInstance {
 public:
  MpiOnDevice(Context& context, const ValidRequest& request, const Decision& decision)
      : activity_(context.bootstrap().activity()),
        queue_(context.device_heap()->device(), context.device_heap()->timeout(), context.oversubscribed()) {
    compute::Device& device = context.device_heap()->device();
    Problem problem = request.problem;
    const std::size_t element = problem.element_size;
    const std::size_t total = request.output.count;
    const bool gathering = is_allgather(request.collective);
    const Plan::Tile own{gathering ? problem.count * context.bootstrap().rank() : 0, problem.count};
    const std::size_t after = own.first + own.count;
    const std::array<Plan::Tile, 2> received{{{0, gathering ? own.first : total}, {after, total - after}}};
    require_memory(total * element, "the mpi back end's pinned buffer");
    pinned_ = device.allocate_pinned(total * element);
    if (request.collective == Collective::gather_first) gathered_ = device.allocate(total * element);

    const std::array messages{own, received[0], received[1]};
    list_ = move_to_device(instructions_for(request, own, received), [&, i = 0](Message& message) mutable {
      message.address = {pinned_.data() + messages.at(i++).first * element};
    });

    const DataType type = request.type_of(Area::message);
    if (gathering) problem.collective = Collective::allgather;
    problem.in_place = true;
    host_request_ = {{.collective = problem.collective,
                      .output = {pinned_.data(), total, type},
                      .input = {pinned_.data() + own.first * element, own.count, type},
                      .op = request.op},
                     problem};
    on_host_ = make_mpi_on_host({context, host_request_, decision});
  }

  MpiAlgorithm choose(const MpiAlgorithm& algorithm) override { return on_host_->choose(algorithm); }

  void begin() override { finished_ = 0; }
  void commit(std::size_t /*tiles*/) override { run_blocking(); }
  RunStatus advance() override { return {false, finished_}; }

  bool run_blocking() override {
    bool exchanged = false;
    for (const Instruction& each : list_.instructions) {
      if (const auto* work = std::get_if<instruction::OnDevice>(&each)) {
        const bootstrap::Activity::Waiting waiting(activity_);
        std::byte* target = nullptr;
        if (!execute_on_device(*work, queue_, 0, 0, &target)) queue_.wait();
      } else if (std::holds_alternative<instruction::AwaitMessage>(each) && !exchanged) {
        exchanged = on_host_->run_blocking();
      }
    }
    finished_ = 1;
    return true;
  }

 private:
  /// The tiles are ranges of the output's elements.
  InstructionList instructions_for(const Request& request, Plan::Tile own,
                                   const std::array<Plan::Tile, 2>& received) const {
    const bool adds_first = request.collective == Collective::add_first;
    const bool adds_last = request.collective == Collective::gather_first;
    const std::size_t element = size_of(request.type_of(Area::message));
    const auto at = [&](Area area, std::size_t index) {
      return TileAddress{request.addresses().of(area) + index * size_of(request.type_of(area))};
    };
    const auto landing = [&](Plan::Tile range) {
      return adds_last ? TileAddress{gathered_.data() + range.first * element}
                       : at(Area::output, range.first);
    };
    InstructionList list;
    const auto add = [&](TileAddress left, Plan::Tile range) {
      list.instructions.emplace_back(
          instruction::Compute{compute::Kernel::add(request.input.type, request.output.type),
                               left,
                               at(Area::addend, adds_last ? range.first : 0),
                               {at(Area::output, range.first)},
                               range.count});
    };

    if (adds_first) add(at(Area::input, 0), own);
    list.instructions.emplace_back(instruction::Send{
        {.address = adds_first ? landing(own) : at(Area::input, 0), .bytes = own.count * element}});
    if (adds_last) add(at(Area::input, 0), own);
    for (const Plan::Tile range : received) {
      list.receives.push_back({.address = landing(range), .bytes = range.count * element});
      list.instructions.emplace_back(instruction::AwaitMessage{});
    }
    for (std::size_t i = 0; adds_last && i < received.size(); ++i) add(landing(received[i]), received[i]);
    return list;
  }

  bootstrap::Activity& activity_;
  compute::DeviceQueue queue_;
  compute::Allocation pinned_;
  compute::Allocation gathered_;  // gather-first's blocks on the device, before the add
  InstructionList list_;
  ValidRequest host_request_;
  std::unique_ptr<MpiInstance> on_host_;
  std::size_t finished_ = 0;
};

}  // namespace

std::unique_ptr<MpiInstance> make_mpi_on_device(const BackendInputs& inputs) {
  return std::make_unique<MpiOnDevice>(inputs.context, inputs.request, inputs.decision);
}

}  // namespace fabmark::coll
