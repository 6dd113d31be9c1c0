#pragma once

#include <cstddef>
#include <string>

#include "results/schema/output_file.hpp"
#include "results/schema/result.hpp"
#include "util/descriptor.hpp"

namespace fabmark::results {

/// The output of --csv. With --append, any number of launches may add rows to one file at the same time: each
/// row is written under a lock, by a launch that has just looked whether the file has its header. A file
/// of an earlier schema gets the new columns with the first row.
class CsvFile {
 public:
  /// Changes nothing, but fails now if the file cannot be written, or if rows cannot be appended to it.
  CsvFile(std::string path, bool append);

  void write(const Result& row);
  void close() { output_.close(); }

 private:
  /// Does nothing if the file system has no locks.
  void lock(const Descriptor& file);

  /// Closing the file unlocks it.
  Descriptor open_locked(int flags);

  /// How many columns the file's header has, or 0 if the file is empty. Throws if rows cannot follow what it
  /// has.
  std::size_t header_columns(const Descriptor& file) const;

  void append(const Result& row);

  std::string path_;
  OutputFile output_;
  bool appends_;
  bool first_row_ = true;
  bool has_locks_ = true;
};

}  // namespace fabmark::results
