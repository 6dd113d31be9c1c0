#pragma once

#include <cstddef>
#include <string>

#include "results/schema/output_file.hpp"
#include "results/schema/result.hpp"
#include "util/descriptor.hpp"

namespace fabmark::results {

/// The output of --csv or --samples. With --append, any number of launches may add rows to one file at the
/// same time: a launch takes a lock, checks the header, and then writes.
/// Results of an earlier schema get the new columns with the first row.
class CsvFile {
 public:
  enum class Contents { results, samples };

  /// Changes nothing, but fails now if the file cannot be written, or if rows cannot be appended to it.
  CsvFile(std::string path, bool append, Contents contents = Contents::results);

  void write(const Result& row);

  /// Whole lines of samples. It waits for the reader of a pipe, so that no thread writes during a
  /// measurement.
  void write_samples(std::string_view lines);

  void close() { output_.close(); }

 private:
  /// Does nothing if the file system has no locks.
  void lock(const Descriptor& file);

  /// Closing the file unlocks it.
  Descriptor open_locked(int flags);

  enum class Header { none, earlier_schema, current };

  /// Throws if rows cannot follow what the file has.
  Header header_of(const Descriptor& file) const;

  void append(std::string_view lines);

  std::string path_;
  Contents contents_;
  std::string header_;
  OutputFile output_;
  bool appends_;
  bool first_row_ = true;
  bool has_locks_ = true;
};

}  // namespace fabmark::results
