#pragma once

#include <memory>

#include "coll/plan/internals.hpp"
#include "pmpi/call.hpp"

namespace fabmark::pmpi {

/// Runs MPI's calls on a communicator of the library, and copies the buffers that do not suit a plan.
class Runner {
 public:
  explicit Runner(Communicator communicator) : communicator_(std::move(communicator)) {}

  detail::CommunicatorState& context() const { return detail::Internals::context(communicator_); }

  /// All ranks together. The plan serves every call with this one's signature.
  Plan make_plan(const Call& call, const coll::Choices& choices);
  void run(Plan& plan, const Call& call);

  /// The same allreduce in place, on a copy that zeros extend to `count` elements. Its sums have the same
  /// bits.
  Call padded(const Call& allreduce, std::size_t count);

 private:
  /// Memory that grows when it is asked for more, and then forgets its contents.
  struct Copy {
    std::byte* room_for(std::size_t bytes);

    std::unique_ptr<std::byte[]> memory;  // NOLINT(modernize-avoid-c-arrays): a vector would clear it
    std::size_t size = 0;
  };

  /// Where the plan finds a call's buffers: in the program's memory, or in copies.
  struct Places {
    std::byte* send;
    std::byte* receive;
    bool copies_send;
    bool copies_receive;
  };

  Places rebind(Plan& plan, const Call& call);
  Places places_for(const Call& call, bool copies_all);
  std::byte* input_of(const Signature& signature, const Places& places) const;

  Communicator communicator_;
  int rank_ = communicator_.rank();
  Copy send_copy_;
  Copy receive_copy_;
  Copy padded_copy_;
};

}  // namespace fabmark::pmpi
