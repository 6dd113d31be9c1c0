#include "coll/runtime/progress_thread.hpp"

#include <pthread.h>

namespace fabmark::coll {

using namespace std::chrono_literals;

ProgressThread::ProgressThread(std::optional<int> spare_core)
    : has_own_core_(spare_core), thread_([this] { serve(); }) {
  pthread_setname_np(thread_.native_handle(), "fabmark-server");
  if (!spare_core) return;
  cpu_set_t core{};
  CPU_SET(*spare_core, &core);
  pthread_setaffinity_np(thread_.native_handle(), sizeof core, &core);
}

ProgressThread::~ProgressThread() {
  submit({Command::Kind::stop});
  thread_.join();
}

void ProgressThread::begin(Engine& engine) {
  finished_.store(0, std::memory_order_relaxed);
  submit({Command::Kind::begin, &engine});
}

void ProgressThread::commit(std::size_t tiles) { submit({Command::Kind::commit, nullptr, tiles}); }

std::size_t ProgressThread::finished() const {
  if (failed_.load(std::memory_order_acquire)) std::rethrow_exception(error_);
  return finished_.load(std::memory_order_acquire);
}

void ProgressThread::submit(const Command& command) {
  while (!commands_.push(command)) std::this_thread::yield();
  if (sleeping_.load()) {
    const std::scoped_lock lock(sleep_mutex_);
    wake_.notify_one();
  }
}

void ProgressThread::serve() {
  for (Clock::time_point last_work = Clock::now();;) {
    bool worked = false;
    while (const std::optional<Command> command = commands_.pop()) {
      worked = true;
      if (command->kind == Command::Kind::stop) return;
      if (command->kind == Command::Kind::begin) {
        engine_ = command->engine;
        engine_->begin();
      } else if (engine_ != nullptr) {
        engine_->commit(command->tiles);
      }
    }
    if ((engine_ != nullptr && drive()) || worked) {
      last_work = Clock::now();
    } else {
      rest(Clock::now() - last_work);
    }
  }
}

bool ProgressThread::drive() {
  try {
    if (!engine_->advance()) {
      if (const int rank = engine_->awaited(); rank != awaited())
        awaited_.store(rank, std::memory_order_relaxed);
      return false;
    }
    const std::size_t finished = engine_->finished();
    if (finished == engine_->tiles()) engine_ = nullptr;
    motion_.store(motion() + 1, std::memory_order_relaxed);
    finished_.store(finished, std::memory_order_release);
  } catch (...) {
    engine_ = nullptr;
    error_ = std::current_exception();
    failed_.store(true, std::memory_order_release);
  }
  return true;
}

/// Polls for a moment, since the next command or message is often close. Then it sleeps: between runs until
/// the next command, and within one in short naps, because nothing signals an arriving message.
void ProgressThread::rest(Duration idle) {
  if (idle < (has_own_core_ ? 1ms : 50us)) {
    if (!has_own_core_) std::this_thread::yield();
    return;
  }
  std::unique_lock lock(sleep_mutex_);
  sleeping_.store(true);
  const auto has_command = [this] { return !commands_.empty(); };
  if (engine_ == nullptr) {
    wake_.wait(lock, has_command);
  } else {
    wake_.wait_for(lock, 100us, has_command);
  }
  sleeping_.store(false);
}

}  // namespace fabmark::coll
