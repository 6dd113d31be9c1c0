#pragma once

#include <fcntl.h>

#include <thread>

#include "bootstrap/socket.hpp"
#include "support/process.hpp"

namespace fabmark::test {

/// Keeps data moving on a loopback connection, one end of which the processes that start meanwhile inherit.
class Chatter {
 public:
  Chatter() { fcntl(near_.fd(), F_SETFD, 0); }

 private:
  bootstrap::Listener listener_{"127.0.0.1", 0};
  bootstrap::Socket near_ = bootstrap::Socket::connect("127.0.0.1", listener_.address().port, patience);
  bootstrap::Socket far_ = listener_.accept(patience).value();
  std::jthread thread_{[this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
      near_.send("chatter", patience);
      far_.receive(patience);
    }
  }};
};

}  // namespace fabmark::test
