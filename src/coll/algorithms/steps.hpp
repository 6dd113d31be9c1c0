#pragma once

#include <coroutine>
#include <utility>

#include "coll/algorithms/step.hpp"

namespace fabmark::coll {

/// A coroutine that yields steps, or all the steps of another such coroutine. Steps are made on demand, since
/// a stored ring for 4096 ranks takes gigabytes. This stands in for C++23's std::generator.
class [[nodiscard]] Steps {
 public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct promise_type {
    Step step;
    Handle inner;  // set while the steps come from a nested coroutine, which its own Steps object owns

    Steps get_return_object() { return Steps(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }

    std::suspend_always yield_value(const Step& next) {
      step = next;
      return {};
    }
    std::suspend_always yield_value(const Steps& nested) {
      inner = nested.handle_;
      return {};
    }
  };

  Steps(Steps&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  ~Steps() {
    if (handle_) handle_.destroy();
  }

  /// Valid until the next call; null after the last step.
  const Step* next() { return next_of(handle_); }

 private:
  explicit Steps(Handle handle) : handle_(handle) {}

  static const Step* next_of(Handle handle) {
    promise_type& promise = handle.promise();
    while (!handle.done()) {
      if (promise.inner) {
        if (const Step* step = next_of(promise.inner)) return step;
        promise.inner = {};
      }
      handle.resume();
      if (!handle.done() && !promise.inner) return &promise.step;
    }
    return nullptr;
  }

  Handle handle_;
};

}  // namespace fabmark::coll
