#include "results/schema/csv_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>
#include <thread>
#include <utility>

#include "results/schema/csv_upgrade.hpp"
#include "results/schema/file_io.hpp"
#include "results/schema/formats.hpp"
#include "results/schema/samples_file.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

bool ends_with_line_feed(const Descriptor& file) {
  char last = 0;
  checked(pread(file.get(), &last, 1, checked(lseek(file.get(), -1, SEEK_END))));
  return last == '\n';
}

bool still_has_name(const Descriptor& file, const std::string& path) {
  struct stat opened {};
  struct stat named {};
  return fstat(file.get(), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

}  // namespace

CsvFile::CsvFile(std::string path, bool append, Contents contents)
    : path_(std::move(path)),
      contents_(contents),
      header_(contents == Contents::results ? csv_header() : fmt::format("{}\r\n", samples_header)),
      output_(contents == Contents::results ? "--csv" : "--samples", path_),
      appends_(append && !std::filesystem::is_other(path_)) {
  if (!appends_ || !std::filesystem::exists(path_)) return;
  output_.naming_errors([this] { header_of(open_locked(O_RDWR)); });
}

void CsvFile::write(const Result& row) {
  if (appends_) return output_.naming_errors([&] { append(csv_row(row)); });
  output_.write((std::exchange(first_row_, false) ? header_ : "") + csv_row(row));
}

void CsvFile::write_samples(std::string_view lines) {
  if (appends_) return output_.naming_errors([&] { append(lines); });
  output_.write_part((std::exchange(first_row_, false) ? header_ : "").append(lines));
  output_.finish();
}

// O_APPEND alone is not atomic on NFS. Taking a lock there also refreshes the file's size and contents.
void CsvFile::lock(const Descriptor& file) {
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
}

Descriptor CsvFile::open_locked(int flags) {
  // While this launch waits for the lock, another may replace the file to add columns.
  constexpr int most_attempts = 100;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    Descriptor file = open_file(path_, flags);
    lock(file);
    if (still_has_name(file, path_)) return file;
  }
  fail<UsageError>("--append: another process keeps replacing '{}'", path_);
}

CsvFile::Header CsvFile::header_of(const Descriptor& file) const {
  if (checked(lseek(file.get(), 0, SEEK_END)) == 0) return Header::none;
  TextFile text(path_);
  CsvCells cells;
  FilePlace{"--append: " + path_}.name_in_errors(
      [&] { cells = csv_cells(text.next_lines(longest_appended_row)); });
  if (text.is_utf16()) fail<UsageError>("--append: '{}' is UTF-16; save it as UTF-8", path_);
  const bool current = cells == csv_cells(header_);
  if (!current && !(contents_ == Contents::results && is_result_header(cells))) {
    fail<UsageError>("--append: '{}' has another header than this version writes; use a new file", path_);
  }
  if (!ends_with_line_feed(file)) {
    fail<UsageError>(
        "--append: the last line of '{}' has no line ending and may be cut off; finish or remove it", path_);
  }
  return current ? Header::current : Header::earlier_schema;
}

void CsvFile::append(std::string_view lines) {
  // Opened for each row, so that no row goes to a file that was renamed or removed meanwhile.
  constexpr int flags = O_RDWR | O_CREAT | O_APPEND;
  Descriptor file = open_locked(flags);
  Header header{};
  while ((header = header_of(file)) == Header::earlier_schema) {
    FilePlace{"--append: " + path_}.name_in_errors([this] { add_missing_columns(path_); });
    file = Descriptor();  // unlock first: if the file was rewritten in place, we would wait for ourselves
    file = open_locked(flags);
  }
  const std::string text = (header == Header::none ? header_ : "").append(lines);
  const off_t end = checked(lseek(file.get(), 0, SEEK_END));
  try {
    write_all(file, text);
    flush_to_server(file);
  } catch (const std::system_error&) {
    // Without the lock, what lies beyond `end` may be another launch's row.
    if (has_locks_) checked(ftruncate(file.get(), end));
    throw;
  }
}

}  // namespace fabmark::results
