#include "coll/runtime/progress_thread.hpp"

#include <pthread.h>

#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {

ProgressThread::ProgressThread(std::optional<int> spare_core)
    : has_own_core_(spare_core), thread_([this] { serve(); }) {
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

void ProgressThread::begin(Run& run) {
  // The push orders both before the thread's next stores.
  run.finished.store(0, std::memory_order_relaxed);
  unfinished_.fetch_add(1, std::memory_order_relaxed);
  submit({Command::Kind::begin, &run});
}

void ProgressThread::commit(Run& run, std::size_t tiles) { submit({Command::Kind::commit, &run, tiles}); }

ProgressThread::Pause::Pause(ProgressThread* thread) {
  if (thread == nullptr || thread->unfinished_.load(std::memory_order_acquire) == 0) return;
  paused_ = thread;
  thread->submit({Command::Kind::pause});
  while (!thread->paused_.load()) std::this_thread::yield();
}

ProgressThread::Pause::~Pause() {
  if (paused_ != nullptr) paused_->paused_.store(false);
}

RunStatus ProgressThread::status(const Run& run, std::uint32_t& advances_seen) const {
  if (failed_.load(std::memory_order_acquire)) std::rethrow_exception(error_);
  const std::size_t finished = run.finished.load(std::memory_order_acquire);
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

void ProgressThread::serve() {
  for (Clock::time_point last_work = Clock::now();;) {
    bool worked = false;
    while (const std::optional<Command> command = commands_.pop()) {
      worked = true;
      if (command->kind == Command::Kind::stop) return;
      if (command->kind == Command::Kind::begin) {
        enqueue(*command->run);
      } else if (command->kind == Command::Kind::pause) {
        for (paused_.store(true); paused_.load();) std::this_thread::yield();
      } else {
        command->run->engine->commit(command->tiles);
      }
    }
    if ((oldest_ != nullptr && drive()) || worked) {
      last_work = Clock::now();
    } else {
      rest(Clock::now() - last_work);
    }
  }
}

void ProgressThread::enqueue(Run& run) {
  if (failed_.load(std::memory_order_relaxed)) return;
  run.engine->begin();
  run.next = nullptr;
  (oldest_ == nullptr ? oldest_ : newest_->next) = &run;
  newest_ = &run;
}

bool ProgressThread::drive() {
  Run& run = *oldest_;
  try {
    const auto [moved, finished] = run.engine->advance();
    if (!moved) {
      if (const bootstrap::Awaited now = run.engine->awaited(); now != awaited())
        awaited_.store(now, std::memory_order_relaxed);
      return false;
    }
    if (finished == run.engine->tiles()) {
      oldest_ = run.next;
      unfinished_.fetch_sub(1, std::memory_order_release);
    }
    advances_.store(advances_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    run.finished.store(finished, std::memory_order_release);
  } catch (...) {
    oldest_ = nullptr;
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
  if (oldest_ == nullptr) {
    wake_.wait(lock, has_command);
  } else {
    wake_.wait_for(lock, progress_nap, has_command);
  }
  sleeping_.store(false);
}

}  // namespace fabmark::coll
