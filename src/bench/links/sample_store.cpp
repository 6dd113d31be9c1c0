#include "bench/links/sample_store.hpp"

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "results/schema/file_io.hpp"
#include "util/error.hpp"

namespace fabmark::bench {

SampleStore::Place SampleStore::put(std::string_view bytes) {
  try {
    if (!file_) {
      std::string path = std::filesystem::temp_directory_path() / "fabmark-XXXXXX";
      file_ = Descriptor(static_cast<int>(results::checked(mkostemp(path.data(), O_CLOEXEC))));
      unlink(path.c_str());
    }
    results::write_all(file_, bytes, end_);
  } catch (const std::system_error& error) {
    fail<UsageError>("cannot keep the links' samples in a temporary file: {}. Set TMPDIR",
                     error.code().message());
  }
  const Place place{end_, bytes.size()};
  end_ += std::ssize(bytes);
  return place;
}

std::shared_ptr<const results::Histogram> SampleStore::get(Place place) const {
  if (place.size == 0) return nullptr;
  std::string bytes(place.size, '\0');
  if (pread(file_.get(), bytes.data(), bytes.size(), place.offset) != std::ssize(bytes))
    fail<UsageError>("cannot read the links' samples back from their temporary file: {}", errno_text());
  return std::make_shared<results::Histogram>(results::Histogram::from_bytes(bytes));
}

}  // namespace fabmark::bench
