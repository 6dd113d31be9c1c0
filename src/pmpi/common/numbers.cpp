#include "pmpi/common/numbers.hpp"

#include <algorithm>
#include <vector>

namespace fabmark::pmpi {
namespace {

std::vector<Number> list_numbers() {
  std::vector<Number> numbers;
  const auto add = [&](Number::Kind kind, std::initializer_list<MPI_Datatype> types) {
    for (const MPI_Datatype type : types) {
      if (type != MPI_DATATYPE_NULL) PMPI_Type_size(type, &numbers.emplace_back(Number{type, kind}).size);
    }
  };
  using enum Number::Kind;
  add(real, {MPI_DOUBLE, MPI_DOUBLE_PRECISION, MPI_FLOAT, MPI_REAL});
  // The standard defines no sum of MPI_CHAR, but its libraries do, and OSU's benchmarks use it.
  add(with_sign, {MPI_INT, MPI_INTEGER, MPI_LONG, MPI_LONG_LONG, MPI_INT32_T, MPI_INT64_T, MPI_CHAR,
                  MPI_SIGNED_CHAR, MPI_INT8_T});
  add(complex, {MPI_DOUBLE_COMPLEX, MPI_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_FLOAT_COMPLEX});
  add(without_sign, {MPI_UNSIGNED, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UINT32_T, MPI_UINT64_T,
                     MPI_UNSIGNED_CHAR, MPI_UINT8_T});
#if defined(MPI_REAL8) && defined(MPI_COMPLEX16) && \
    defined(MPI_INTEGER8)  // the standard makes these optional
  add(real, {MPI_REAL8, MPI_REAL4});
  add(complex, {MPI_COMPLEX16, MPI_COMPLEX8});
  add(with_sign, {MPI_INTEGER8, MPI_INTEGER4});
#endif
  return numbers;
}

}  // namespace

const Number* find_number(MPI_Datatype type) {
  static const auto& numbers = *new std::vector(list_numbers());  // MPI may outlive static objects
  const auto found = std::ranges::find(numbers, type, &Number::type);
  return found != numbers.end() ? &*found : nullptr;
}

}  // namespace fabmark::pmpi
