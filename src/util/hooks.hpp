#pragma once

#include <functional>
#include <list>
#include <memory>
#include <utility>

namespace fabmark {
inline namespace util {

/// Keeps a function registered until it is destroyed or reset. It must not outlive the list that made it.
using Hook = std::shared_ptr<void>;

/// The functions that are registered for one event, latest first. It is not thread-safe.
template <class Signature = void()>
class Hooks {
 public:
  Hooks() = default;
  Hooks(const Hooks&) = delete;
  Hooks& operator=(const Hooks&) = delete;

  [[nodiscard]] Hook add(std::function<Signature> function) {
    const auto entry = functions_.insert(functions_.begin(), std::move(function));
    return {&*entry, [this, entry](void*) { functions_.erase(entry); }};
  }

  void run() const {
    for (const auto& function : functions_) function();
  }

  bool empty() const { return functions_.empty(); }
  auto begin() const { return functions_.begin(); }
  auto end() const { return functions_.end(); }

 private:
  std::list<std::function<Signature>> functions_;
};

}  // namespace util
}  // namespace fabmark
