#include "results/gate/pair_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>

#include "results/compare/result_set.hpp"
#include "results/schema/file_io.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

namespace fs = std::filesystem;

fs::path temporary_folder() {
  std::string folder = fs::temp_directory_path() / "fabmark-ab-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) fail<UsageError>("cannot make '{}': {}", folder, errno_text());
  return folder;
}

std::size_t last_pair_in(const fs::path& side) {
  std::size_t last = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(side)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(ResultSet::pair_prefix) || !name.ends_with(".txt")) continue;
    std::size_t number = 0;
    std::from_chars(name.data() + ResultSet::pair_prefix.size(), name.data() + name.size(), number);
    last = std::max(last, number);
  }
  return last;
}

/// Not counting the files of an unfinished pair, and what launches wrote to standard error.
bool holds_launches(const fs::path& side) {
  return std::any_of(fs::directory_iterator(side), {}, [](const fs::path& file) {
    return !file.filename().native().starts_with('.') && file.extension() != ".err";
  });
}

}  // namespace

PairFolder::PairFolder(const std::optional<std::string>& path, bool append,
                       const std::array<std::string, 2>& commands) {
  if (append && !path) fail<UsageError>("--append needs --out, with the folder to add to");
  path_ = path ? fs::path(*path) : temporary_folder();
  try {
    for (const fs::path& folder : {side(0), side(1)}) {
      fs::create_directories(folder);
      if (!append && holds_launches(folder)) {
        fail<UsageError>("--out: '{}' holds earlier results; name a new folder, or add to them with --append",
                         folder.string());
      }
    }
    claim_for(commands);
    // An earlier run may have ended in the middle of this pair.
    for (const fs::path& file : {next_output(0), next_output(1), next_errors(0), next_errors(1)})
      fs::remove(file);
  } catch (const std::system_error& error) {
    fail<UsageError>("--out: cannot write to '{}': {}", path_.string(), error.code().message());
  }
}

void PairFolder::claim_for(const std::array<std::string, 2>& commands) {
  const fs::path record = path_ / ".commands";
  lock_ = open_file(record, O_RDWR | O_CREAT);
  // Some cluster file systems have no locks, which is no reason to refuse them.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail<UsageError>("--out: another fabmark-ab is writing to '{}'", path_.string());

  pairs_ = std::max(last_pair_in(side(0)), last_pair_in(side(1)));
  const std::string wanted = fmt::format("{}\n{}\n", commands[0], commands[1]);
  const std::string recorded = (std::ostringstream() << std::ifstream(record).rdbuf()).str();
  if (recorded == wanted) return;
  if (holds_launches(side(0)) || holds_launches(side(1))) {
    if (!recorded.empty())
      fail<UsageError>("--append: '{}' holds the results of other commands, which '{}' lists", path_.string(),
                       record.string());
    fail<UsageError>(
        "--append: '{}' has no record of its commands, so its sides may be the other way round. Copy it with "
        "its hidden "
        "file .commands, or name a new folder",
        path_.string());
  }
  checked(ftruncate(lock_.get(), 0));
  write_all(lock_, wanted);
}

std::string PairFolder::next_name() const {
  return fmt::format("{}{:03}", ResultSet::pair_prefix, pairs_ + 1);
}

fs::path PairFolder::next_output(std::size_t of) const {
  return side(of) / fmt::format(".{}.txt", next_name());
}

fs::path PairFolder::next_errors(std::size_t of) const { return side(of) / (next_name() + ".err"); }

void PairFolder::complete_pair() {
  for (const std::size_t of : {0, 1}) fs::rename(next_output(of), side(of) / (next_name() + ".txt"));
  ++pairs_;
}

}  // namespace fabmark::results
