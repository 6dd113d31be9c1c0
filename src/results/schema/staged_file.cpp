#include "results/schema/staged_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>
#include <utility>

#include "results/schema/file_io.hpp"

namespace fabmark::results {

StagedFile::StagedFile(std::filesystem::path target) : target_(std::move(target)) {
  std::random_device random;
  hidden_ = target_.parent_path() / fmt::format(".fabmark-{:08x}{:08x}", random(), random());

  // A rename would replace a read-only file too, so its permission is checked here.
  const Descriptor old(open(target_.c_str(), O_WRONLY | O_CLOEXEC));
  if (!old && errno != ENOENT) checked(-1);
  const Descriptor probe = create_hidden_file();
  discard();
  constexpr off_t first_rows = 4096;
  if (fallocate(probe.get(), FALLOC_FL_KEEP_SIZE, 0, first_rows) != 0 && (errno == ENOSPC || errno == EDQUOT))
    checked(-1);
}

Descriptor StagedFile::create_hidden_file() const {
  // The old file may be private, so nobody else may read the new one before it has the old one's mode.
  const bool replaces = access(target_.c_str(), F_OK) == 0;
  int fd = open(hidden_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
  // A writable file may be in a folder that is not. Its new contents then wait in memory.
  if (fd < 0 && replaces && errno != ENOSPC && errno != EDQUOT) fd = memfd_create("output", MFD_CLOEXEC);
  return Descriptor(static_cast<int>(checked(fd)));
}

void StagedFile::write(std::string_view text, std::string_view trailer) {
  if (!file_) file_ = create_hidden_file();
  try {
    write_all(file_, std::string(text).append(trailer), end_);
    flush_to_server(file_);
  } catch (const std::system_error&) {
    checked(ftruncate(file_.get(), end_ + std::ssize(trailer_)));
    write_all(file_, trailer_, end_);
    throw;
  }
  end_ += std::ssize(text);
  trailer_ = trailer;
}

void StagedFile::publish() {
  if (published_) return;
  if (!file_) file_ = create_hidden_file();
  checked(fsync(file_.get()));
  // Renaming fails for a file that is mounted into a container, and for contents that wait in memory.
  if (!rename_keeps_attributes() || std::rename(hidden_.c_str(), target_.c_str()) != 0) copy_over_target();
  published_ = true;
}

/// Gives the new file the owner and mode of the old one. Hard links and an access control list would be lost.
bool StagedFile::rename_keeps_attributes() const {
  struct stat old {};
  if (stat(target_.c_str(), &old) != 0) return true;
  return old.st_nlink == 1 && getxattr(target_.c_str(), "system.posix_acl_access", nullptr, 0) <= 0 &&
         fchown(file_.get(), old.st_uid, old.st_gid) == 0 && fchmod(file_.get(), old.st_mode & ALLPERMS) == 0;
}

void StagedFile::copy_over_target() {
  Descriptor target = open_file(target_, O_WRONLY);
  const off_t old_size = checked(lseek(target.get(), 0, SEEK_END));
  const off_t size = end_ + std::ssize(trailer_);
  // The space is reserved first, so that a full disk leaves the old contents as they are.
  if (const int error = size > old_size ? posix_fallocate(target.get(), old_size, size - old_size) : 0) {
    checked(ftruncate(target.get(), old_size));
    throw std::system_error(error, std::generic_category());
  }
  checked(lseek(target.get(), 0, SEEK_SET));
  for (off_t copied = 0;
       checked(sendfile(target.get(), file_.get(), &copied, static_cast<std::size_t>(size))) > 0;) {
  }
  checked(ftruncate(target.get(), size));
  flush_to_server(target);
  file_ = std::move(target);
  discard();
}

void StagedFile::discard() const { unlink(hidden_.c_str()); }

}  // namespace fabmark::results
