#include "coll/runtime/progress_thread.hpp"

#include <pthread.h>

#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {

ProgressThread::ProgressThread(std::optional<int> spare_core)
    : has_own_core_(spare_core), thread_([this] { run(); }) {
  pthread_setname_np(thread_.native_handle(), "progress-thread");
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
  finished_.store(0, std::memory_order_relaxed);  // the push orders it before the thread's next store
  submit({Command::Kind::begin, &engine});
}

void ProgressThread::commit(std::size_t tiles) { submit({Command::Kind::commit, nullptr, tiles}); }

void ProgressThread::pause() {
  submit({Command::Kind::pause});
  while (!paused_.load()) std::this_thread::yield();
}

void ProgressThread::resume() { paused_.store(false); }

RunStatus ProgressThread::status(std::uint32_t& advances_seen) const {
  if (failed_.load(std::memory_order_acquire)) std::rethrow_exception(error_);
  const std::size_t finished = finished_.load(std::memory_order_acquire);
  const std::uint32_t advances = advances_.load(std::memory_order_relaxed);
  return {std::exchange(advances_seen, advances) != advances, finished};
}

void ProgressThread::submit(const Command& command) {
  while (!commands_.push(command)) std::this_thread::yield();
  if (sleeping_.load()) {
    const std::scoped_lock lock(sleep_mutex_);
    wake_.notify_one();
  }
}

void ProgressThread::run() {
  for (Clock::time_point last_work = Clock::now();;) {
    bool worked = false;
    while (const std::optional<Command> command = commands_.pop()) {
      worked = true;
      if (command->kind == Command::Kind::stop) return;
      if (command->kind == Command::Kind::begin) {
        engine_ = command->engine;
        engine_->begin();
      } else if (command->kind == Command::Kind::pause) {
        for (paused_.store(true); paused_.load();) std::this_thread::yield();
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
    const auto [moved, finished] = engine_->advance();
    if (!moved) {
      if (const int rank = engine_->awaited(); rank != awaited())
        awaited_.store(rank, std::memory_order_relaxed);
      return false;
    }
    if (finished == engine_->tiles()) engine_ = nullptr;
    advances_.store(advances_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    finished_.store(finished, std::memory_order_release);
  } catch (...) {
    engine_ = nullptr;
    error_ = std::current_exception();
    failed_.store(true, std::memory_order_release);
  }
  return true;
}

/// Polls for a moment and then sleeps: between runs until the next command, and within one in short naps.
void ProgressThread::rest(Duration idle) {
  if (idle < progress_spin(has_own_core_)) {
    if (!has_own_core_) std::this_thread::yield();
    return;
  }
  std::unique_lock lock(sleep_mutex_);
  sleeping_.store(true);
  const auto has_command = [this] { return !commands_.empty(); };
  if (engine_ == nullptr) {
    wake_.wait(lock, has_command);
  } else {
    wake_.wait_for(lock, progress_nap, has_command);
  }
  sleeping_.store(false);
}

}  // namespace fabmark::coll
