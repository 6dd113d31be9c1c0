#include "results/schema/output_file.hpp"

#include <system_error>
#include <utility>

#include "results/schema/file_io.hpp"
#include "util/error.hpp"

namespace fabmark::results {

OutputFile::OutputFile(std::string option, std::string path)
    : option_(std::move(option)), path_(std::move(path)) {
  naming_errors([this] {
    const std::filesystem::path target = follow_symlinks(path_);
    if (path_.empty()) {
      fail_to_write("the name is empty");
    } else if (const auto descriptor = own_descriptor(path_)) {
      stream_.emplace(*descriptor);
    } else if (names_descriptor(target) || is_other(target)) {
      stream_.emplace(target);
    } else {
      file_.emplace(target);
    }
  });
}

OutputFile::~OutputFile() {
  try {
    if (stream_ && !stream_trailer_.empty()) naming_errors([this] { stream_->write(stream_trailer_); });
  } catch (const std::exception& error) {
    tell_user(error.what());
  }
}

void OutputFile::write(std::string_view text, std::string_view trailer) {
  naming_errors([&] {
    if (file_) {
      file_->write(text, trailer);
      return file_->publish();
    }
    if (stream_->wait({}) > most_waiting_bytes) {
      fail_to_write(fmt::format("its reader is more than {} MiB behind; write to a file instead",
                                most_waiting_bytes / MiB));
    }
    // After a failure the trailer would only repeat the error.
    stream_trailer_.clear();
    stream_->write(std::string(text));
    stream_trailer_ = trailer;
  });
}

void OutputFile::write_part(std::string_view text) {
  naming_errors([&] {
    if (file_) return file_->write(text, {});
    stream_->write(std::string(text));
    while (stream_->wait(std::chrono::hours(1)) > 0) {
    }
  });
}

void OutputFile::finish() {
  if (file_) naming_errors([this] { file_->publish(); });
}

void OutputFile::close() {
  discard();
  if (!stream_) return;
  try {
    stream_->write(std::exchange(stream_trailer_, {}));
    stream_->wait(std::chrono::seconds(1));
  } catch (const std::system_error&) {
    return;  // the process is ending for a reason that it has given, often this very error
  }
}

void OutputFile::discard() const {
  if (file_) file_->discard();
}

void OutputFile::naming_errors(const std::function<void()>& action) const {
  try {
    action();
  } catch (const std::system_error& error) {
    fail_to_write(error.code().message());
  }
}

void OutputFile::fail_to_write(std::string_view reason) const {
  if (path_ == "-") fail<UsageError>("cannot write to standard output: {}", reason);
  fail<UsageError>("{}: cannot write '{}': {}", option_, path_, reason);
}

}  // namespace fabmark::results
