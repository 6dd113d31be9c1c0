#include "results/schema/csv_file.hpp"

#include <fcntl.h>

#include <cerrno>
#include <system_error>
#include <thread>
#include <utility>

#include "results/schema/file_io.hpp"
#include "results/schema/formats.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

std::string read_at(const Descriptor& file, off_t offset, std::size_t most) {
  std::string text(most, '\0');
  text.resize(static_cast<std::size_t>(checked(pread(file.get(), text.data(), most, offset))));
  return text;
}

}  // namespace

CsvFile::CsvFile(std::string path, bool append)
    : path_(std::move(path)), output_("--csv", path_), appends_(append && !std::filesystem::is_other(path_)) {
  if (!appends_ || !std::filesystem::exists(path_)) return;
  output_.naming_errors([this] {
    const Descriptor file = open_file(path_, O_RDWR);
    lock(file);
    has_header(file);
  });
}

void CsvFile::write(const Result& row) {
  if (appends_) return output_.naming_errors([&] { append(row); });
  output_.write((std::exchange(first_row_, false) ? csv_header() : "") + csv_row(row));
}

// O_APPEND alone is not atomic on NFS. Taking a lock there also refreshes the file's size and contents.
bool CsvFile::lock(const Descriptor& file) {
  constexpr std::chrono::seconds limit(60);
  struct flock whole_file {};
  whole_file.l_type = F_WRLCK;
  const auto end = Clock::now() + limit;
  while (has_locks_ && fcntl(file.get(), F_OFD_SETLK, &whole_file) != 0) {
    if (errno != EAGAIN && errno != EACCES) {
      tell_user(fmt::format(
          "--append: cannot lock '{}' ({}), so launches that run at the same time need a file each", path_,
          errno_text()));
      has_locks_ = false;
    } else if (Clock::now() > end) {
      fail<UsageError>("--append: another process has kept '{}' locked for {} s", path_, limit.count());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return has_locks_;
}

bool CsvFile::has_header(const Descriptor& file) const {
  const std::string start = read_at(file, 0, 4 * KiB);
  if (start.empty()) return false;
  if (split(without_prefix(start, byte_order_mark), '\n').front() != trim(csv_header())) {
    fail<UsageError>("--append: '{}' has another header than this version writes; use a new file", path_);
  }
  if (read_at(file, checked(lseek(file.get(), -1, SEEK_END)), 1) != "\n") {
    fail<UsageError>(
        "--append: the last line of '{}' has no line ending and may be cut off; finish or remove it", path_);
  }
  return true;
}

void CsvFile::append(const Result& row) {
  // Opened for each row, so that no row goes to a file that was renamed or removed meanwhile. Closing unlocks
  // it.
  const Descriptor file = open_file(path_, O_RDWR | O_CREAT | O_APPEND);
  const bool locked = lock(file);
  const std::string text = (has_header(file) ? "" : csv_header()) + csv_row(row);
  const off_t end = checked(lseek(file.get(), 0, SEEK_END));
  try {
    write_all(file, text);
    flush_to_server(file);
  } catch (const std::system_error&) {
    // Without the lock, what lies beyond `end` may be another launch's row.
    if (locked) checked(ftruncate(file.get(), end));
    throw;
  }
}

}  // namespace fabmark::results
