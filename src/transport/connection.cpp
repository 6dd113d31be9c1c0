// How two msg endpoints find each other.
#include <rdma/fi_cm.h>

#include <cstdlib>
#include <cstring>

#include "transport/endpoint.hpp"

namespace fabmark::transport {

void Endpoint::listen() {
  listener_ = open<fid_pep>("fi_passive_ep", [&](auto out) {
    return fi_passive_ep(fabric_.get(), provider_.info(), out, nullptr);
  });
  check("fi_pep_bind", fi_pep_bind(listener_.get(), &events_->fid, 0));
  check("fi_listen", fi_listen(listener_.get()));
}

void Endpoint::connect(const std::string& address) {
  // verbs resolves the route when the endpoint is opened, so the destination must be known by then.
  const Info info(fi_dupinfo(provider_.info()));
  if (!info) throw std::bad_alloc();
  if (address.size() != info->src_addrlen)
    fail_transfer("fi_connect", any_peer, "its address is of another kind");
  std::free(info->dest_addr);
  info->dest_addr = std::malloc(address.size());
  if (info->dest_addr == nullptr) throw std::bad_alloc();
  std::memcpy(info->dest_addr, address.data(), address.size());
  info->dest_addrlen = address.size();
  open_endpoint(info.get());
  check("fi_connect", fi_connect(endpoint_.get(), address.data(), nullptr, 0));
}

bool Endpoint::connected() {
  if (connected_) return true;
  if (queue_) progress();

  // The event is followed by whatever the peer sent with its request.
  alignas(fi_eq_cm_entry) std::array<std::byte, sizeof(fi_eq_cm_entry) + 256> buffer{};
  std::uint32_t event = 0;
  const ssize_t code = fi_eq_read(events_.get(), &event, buffer.data(), buffer.size(), 0);
  if (code == -FI_EAGAIN) return false;
  if (code < 0) {
    fi_eq_err_entry error{};
    const bool explained = code == -FI_EAVAIL && fi_eq_readerr(events_.get(), &error, 0) > 0;
    fail_transfer("connecting", any_peer, fabric_error_text(explained ? error.err : code));
  }
  if (event == FI_SHUTDOWN) fail_transfer("connecting", any_peer, "the peer closed its endpoint");
  if (event == FI_CONNREQ) {
    const Info request(reinterpret_cast<const fi_eq_cm_entry*>(buffer.data())->info);
    if (endpoint_) {
      fi_reject(listener_.get(), request->handle, nullptr, 0);
    } else {
      open_endpoint(request.get());
      check("fi_accept", fi_accept(endpoint_.get(), nullptr, 0));
    }
  }
  connected_ = event == FI_CONNECTED;
  return connected_;
}

}  // namespace fabmark::transport
