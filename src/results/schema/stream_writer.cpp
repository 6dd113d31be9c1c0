#include "results/schema/stream_writer.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "results/schema/file_io.hpp"
#include "util/error.hpp"

namespace fabmark::results {

StreamWriter::StreamWriter(int descriptor) {
  // An inherited descriptor never closes on exec. One that does belongs to this process, and not to the user.
  if ((checked(fcntl(descriptor, F_GETFD)) & FD_CLOEXEC) != 0)
    throw std::system_error(EBADF, std::generic_category());
  file_ = Descriptor(static_cast<int>(checked(fcntl(descriptor, F_DUPFD_CLOEXEC, 0))));
  check_writable();
}

StreamWriter::StreamWriter(std::filesystem::path path)
    : path_(std::move(path)),
      file_(open(path_.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) {
  if (!file_ && errno == ENXIO && is_fifo(path_)) {
    tell_user(
        fmt::format("the named pipe '{}' has no reader yet; its output will wait for one", path_.string()));
    return;
  }
  checked(file_.get());
  check_writable();
}

StreamWriter::~StreamWriter() {
  std::unique_lock lock(mutex_);
  ending_ = true;
  lock.unlock();
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void StreamWriter::check_writable() {
  struct stat status {};
  checked(fstat(file_.get(), &status));
  is_regular_ = S_ISREG(status.st_mode);
  // A read-only descriptor and /dev/full refuse even an empty write.
  if (::write(file_.get(), "", 0) < 0 && (errno == EBADF || errno == ENOSPC)) checked(-1);
}

void StreamWriter::write(std::string text) {
  // A regular file has no reader to wait for, and a full disk must fail the row that meets it.
  if (is_regular_) return write_all(file_, text);

  std::unique_lock lock(mutex_);
  if (error_) std::rethrow_exception(error_);
  if (text.empty()) return;
  // Started late, so that it inherits the signal mask of the Watchdog.
  if (!thread_.joinable()) thread_ = std::thread([this] { write_queue(); });
  const bool reader_keeps_up = queue_.empty();
  queued_bytes_ += sizeof(std::string) + text.size();
  queue_.push_back(std::move(text));
  lock.unlock();
  changed_.notify_all();
  // The thread shares the caller's core, so it should finish now and not during the next measurement.
  if (reader_keeps_up) wait(std::chrono::milliseconds(10));
}

std::size_t StreamWriter::wait(Duration limit) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, limit, [this] { return queue_.empty() || error_; });
  if (error_) std::rethrow_exception(error_);
  return queued_bytes_;
}

void StreamWriter::write_queue() {
  std::unique_lock lock(mutex_);
  while (!error_) {
    changed_.wait(lock, [this] { return !queue_.empty() || ending_; });
    if (queue_.empty()) return;
    const std::string& text = queue_.front();
    lock.unlock();
    std::exception_ptr error;
    try {
      if (!file_) file_ = open_file(path_, O_WRONLY);
      write_all(file_, text);
    } catch (const std::system_error&) {
      error = std::current_exception();
    }
    lock.lock();
    error_ = error;
    queued_bytes_ -= sizeof(std::string) + text.size();
    queue_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace fabmark::results
