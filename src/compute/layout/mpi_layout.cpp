#include "fabmark/mpi_layout.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "compute/layout/layouts.hpp"
#include "util/names.hpp"

namespace fabmark {
namespace {

/// A datatype's data in packing order. Unlike a Layout's, these runs count bytes.
struct TypeMap {
  std::optional<DataType> type;
  std::vector<Layout::Run> runs;

  /// Adds a copy of `part` at `offset`. A part without data cannot mix types.
  void append(const TypeMap& part, std::ptrdiff_t offset) {
    if (!runs.empty() && !part.runs.empty() && type != part.type) {
      fail<UsageError>("the MPI datatype mixes the base types {} and {}", name_of(*type),
                       name_of(*part.type));
    }
    if (runs.empty() && part.type) type = part.type;
    require_room(part.runs.size(), 1);
    for (Layout::Run run : part.runs) {
      run.offset = compute::checked_offset(run.offset, 1, offset);
      runs.push_back(run);
    }
  }

  /// `count` copies, each `stride` after the one before: as one run wherever that is possible.
  TypeMap repeated(int count, std::ptrdiff_t stride) const {
    const auto copies = static_cast<std::size_t>(count);
    if (copies == 0 || runs.empty()) return {type, {}};
    if (runs.size() == 1) {
      const Layout::Run& run = runs[0];
      if (run.count == 1 && stride == static_cast<std::ptrdiff_t>(run.length)) {
        return {type, {{run.offset, static_cast<std::size_t>(compute::checked_offset(0, copies, stride))}}};
      }
      if (run.count == 1) return {type, {{run.offset, run.length, copies, stride}}};
      if (stride == compute::checked_offset(0, run.count, run.stride)) {
        const std::ptrdiff_t blocks = compute::checked_offset(0, run.count, count);
        return {type, {{run.offset, run.length, static_cast<std::size_t>(blocks), run.stride}}};
      }
    }
    TypeMap all;
    all.require_room(runs.size(), copies);
    for (std::size_t i = 0; i < copies; ++i) all.append(*this, compute::checked_offset(0, i, stride));
    return all;
  }

  void require_room(std::size_t more, std::size_t times) const {
    if (runs.size() + more * times > compute::max_listed_blocks) {
      fail<UsageError>("the MPI datatype has more than {} irregular blocks", compute::max_listed_blocks);
    }
  }
};

struct Envelope {
  int integers = 0;
  int addresses = 0;
  int parts = 0;
  int combiner = MPI_COMBINER_NAMED;

  explicit Envelope(MPI_Datatype datatype) {
    MPI_Type_get_envelope(datatype, &integers, &addresses, &parts, &combiner);
  }
};

/// The arguments that a derived datatype was made from.
struct Contents {
  Contents(MPI_Datatype datatype, const Envelope& envelope)
      : integers(envelope.integers), addresses(envelope.addresses), parts(envelope.parts) {
    MPI_Type_get_contents(datatype, envelope.integers, envelope.addresses, envelope.parts, integers.data(),
                          addresses.data(), parts.data());
  }
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;
  ~Contents() {
    for (MPI_Datatype& part : parts) {
      // Predefined types, those of Fortran 90 among them, are not ours to free.
      const Envelope made(part);
      if (made.parts > 0 || made.combiner == MPI_COMBINER_STRUCT) MPI_Type_free(&part);
    }
  }

  std::vector<int> integers;
  std::vector<MPI_Aint> addresses;
  std::vector<MPI_Datatype> parts;
};

std::ptrdiff_t extent_of(MPI_Datatype datatype) {
  MPI_Aint lower_bound = 0;
  MPI_Aint extent = 0;
  MPI_Type_get_extent(datatype, &lower_bound, &extent);
  return extent;
}

TypeMap named_map(MPI_Datatype datatype) {
  const auto is_among = [datatype](std::initializer_list<MPI_Datatype> names) {
    return std::find(names.begin(), names.end(), datatype) != names.end();
  };
  const bool real = is_among({MPI_FLOAT, MPI_DOUBLE, MPI_REAL, MPI_DOUBLE_PRECISION});
  const bool whole = is_among(
      {MPI_INT, MPI_LONG, MPI_LONG_LONG, MPI_INT32_T, MPI_INT64_T, MPI_INTEGER, MPI_AINT, MPI_COUNT});
  const auto bytes = static_cast<std::size_t>(extent_of(datatype));
  if (real && (bytes == 4 || bytes == 8)) return {bytes == 4 ? DataType::fp32 : DataType::fp64, {{0, bytes}}};
  if (whole && (bytes == 4 || bytes == 8))
    return {bytes == 4 ? DataType::int32 : DataType::int64, {{0, bytes}}};

  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0;
  MPI_Type_get_name(datatype, name.data(), &length);
  fail<UsageError>("the base type {} is not a floating-point number or a signed integer of 32 or 64 bits",
                   name.data());
}

TypeMap map_of(MPI_Datatype datatype);

/// The four indexed combiners: lengths for each block or one for all, and offsets in extents or in bytes.
TypeMap indexed_map(const Contents& contents, bool one_length, const TypeMap& part, std::ptrdiff_t extent) {
  const std::vector<int>& integers = contents.integers;
  const auto count = static_cast<std::size_t>(integers[0]);
  TypeMap all{part.type, {}};
  for (std::size_t i = 0; i < count; ++i) {
    const std::ptrdiff_t offset =
        contents.addresses.empty() ? integers[integers.size() - count + i] * extent : contents.addresses[i];
    all.append(part.repeated(integers[one_length ? 1 : 1 + i], extent), offset);
  }
  return all;
}

TypeMap struct_map(const Contents& contents) {
  TypeMap all;
  for (std::size_t i = 0; i < contents.parts.size(); ++i) {
    const int length = contents.integers[1 + i];
    if (length == 0) continue;
    all.append(map_of(contents.parts[i]).repeated(length, extent_of(contents.parts[i])),
               contents.addresses[i]);
  }
  return all;
}

TypeMap subarray_map(const std::vector<int>& integers, TypeMap part, std::ptrdiff_t stride) {
  const auto dimensions = static_cast<std::size_t>(integers[0]);
  for (std::size_t level = 0; level < dimensions; ++level) {
    const std::size_t size = 1 + (integers.back() == MPI_ORDER_C ? dimensions - 1 - level : level);
    TypeMap slab;
    slab.append(part.repeated(integers[size + dimensions], stride),
                compute::checked_offset(0, integers[size + 2 * dimensions], stride));
    part = std::move(slab);
    stride = compute::checked_offset(0, integers[size], stride);
  }
  return part;
}

TypeMap map_of(MPI_Datatype datatype) {
  const Envelope envelope(datatype);
  const int combiner = envelope.combiner;
  if (combiner == MPI_COMBINER_NAMED) return named_map(datatype);
  const Contents contents(datatype, envelope);
  if (combiner == MPI_COMBINER_STRUCT) return struct_map(contents);

  if (contents.parts.size() == 1) {
    const std::vector<int>& integers = contents.integers;
    TypeMap part = map_of(contents.parts[0]);
    const std::ptrdiff_t extent = extent_of(contents.parts[0]);
    switch (combiner) {
      case MPI_COMBINER_DUP:
      case MPI_COMBINER_RESIZED:
        return part;
      case MPI_COMBINER_CONTIGUOUS:
        return part.repeated(integers[0], extent);
      case MPI_COMBINER_VECTOR:
        return part.repeated(integers[1], extent).repeated(integers[0], integers[2] * extent);
      case MPI_COMBINER_HVECTOR:
        return part.repeated(integers[1], extent).repeated(integers[0], contents.addresses[0]);
      case MPI_COMBINER_INDEXED:
      case MPI_COMBINER_HINDEXED:
        return indexed_map(contents, false, part, extent);
      case MPI_COMBINER_INDEXED_BLOCK:
      case MPI_COMBINER_HINDEXED_BLOCK:
        return indexed_map(contents, true, part, extent);
      case MPI_COMBINER_SUBARRAY:
        return subarray_map(integers, std::move(part), extent);
      default:
        break;
    }
  }
  fail<UsageError>("MPI's darray and Fortran 90 datatypes are not supported");
}

}  // namespace

Layout layout_of(MPI_Datatype datatype) {
  if (datatype == MPI_DATATYPE_NULL) fail<UsageError>("MPI_DATATYPE_NULL has no layout");
  TypeMap map = map_of(datatype);
  const DataType type = map.type.value_or(DataType::fp32);
  if (map.runs.empty()) return Layout::empty(type);

  const auto in_elements = [type](std::ptrdiff_t bytes, std::string_view role) {
    const auto size = static_cast<std::ptrdiff_t>(size_of(type));
    if (bytes % size != 0) {
      fail<UsageError>("the MPI datatype has {} of {} bytes, which is not a whole number of {} elements",
                       role, bytes, name_of(type));
    }
    return bytes / size;
  };
  for (Layout::Run& run : map.runs) {
    run = {in_elements(run.offset, "an offset"), run.length / size_of(type), run.count,
           run.count > 1 ? in_elements(run.stride, "a stride") : 0};
  }
  return Layout(type, map.runs).resized(in_elements(extent_of(datatype), "an extent"));
}

}  // namespace fabmark
