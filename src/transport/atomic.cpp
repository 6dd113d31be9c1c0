#include <rdma/fi_atomic.h>

#include "transport/endpoint.hpp"

namespace fabmark::transport {

static_assert(static_cast<int>(AtomicOp::mswap) == FI_MSWAP);
static_assert(static_cast<int>(AtomicType::uint128) == FI_UINT128);

std::size_t Endpoint::atomic_limit(AtomicKind kind) const {
  const auto type = static_cast<fi_datatype>(kind.type);
  const auto op = static_cast<fi_op>(kind.op);
  const auto valid = kind.form == AtomicForm::base    ? fi_atomicvalid
                     : kind.form == AtomicForm::fetch ? fi_fetch_atomicvalid
                                                      : fi_compare_atomicvalid;
  std::size_t count = 0;
  return has_form(kind.op, kind.form) && valid(endpoint_.get(), type, op, &count) == 0 ? count : 0;
}

bool Endpoint::post_atomic(AtomicKind kind, const AtomicBuffers& local, const MemoryRegion& region,
                           const RemoteMemory& target, Operation& operation) {
  const auto type = static_cast<fi_datatype>(kind.type);
  const auto op = static_cast<fi_op>(kind.op);
  void* descriptor = region.descriptor();
  if (kind.form == AtomicForm::fetch) {
    return transmitted(
        "fi_fetch_atomic", target.peer, operation,
        fi_fetch_atomic(endpoint_.get(), local.operand, local.count, descriptor, local.result, descriptor,
                        target.peer, target.address, target.key, type, op, &operation));
  }
  if (kind.form == AtomicForm::compare) {
    return transmitted("fi_compare_atomic", target.peer, operation,
                       fi_compare_atomic(endpoint_.get(), local.operand, local.count, descriptor,
                                         local.compare, descriptor, local.result, descriptor, target.peer,
                                         target.address, target.key, type, op, &operation));
  }
  const fi_ioc operand{const_cast<std::byte*>(local.operand), local.count};
  const fi_rma_ioc remote{target.address, local.count, target.key};
  const fi_msg_atomic message{&operand, &descriptor, 1, target.peer, &remote, 1, type, op, &operation, 0};
  const std::uint64_t flags = transmit_flags_ | (defects_.confirms_no_atomics ? 0 : delivery_flag_);
  return transmitted("fi_atomicmsg", target.peer, operation, fi_atomicmsg(endpoint_.get(), &message, flags));
}

}  // namespace fabmark::transport
