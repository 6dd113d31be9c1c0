#include "bench/profile/recorder/arguments.hpp"

#include "pmpi/common/numbers.hpp"

namespace fabmark::bench {

std::uint64_t CallArguments::size_of(MPI_Datatype type) {
  MPI_Count bytes = 0;
  if (type != MPI_DATATYPE_NULL) PMPI_Type_size_x(type, &bytes);
  return static_cast<std::uint64_t>(bytes);
}

void CallArguments::set_block(MPI_Count count, MPI_Datatype type) {
  const pmpi::Number* number = pmpi::find_number(type);
  form.type = number != nullptr ? number->element().value_or(DataType::int8) : DataType::int8;
  size = bytes = static_cast<std::uint64_t>(count) * (number != nullptr ? number->size : size_of(type));
}

/// What fabmark cannot compute is replayed as a maximum of as many bytes.
void CallArguments::set_operation(MPI_Op op) {
  const std::optional<ReduceOp> known = pmpi::operation_of(op);
  form.is_stand_in = !known || form.type == DataType::int8;
  form.op = known.value_or(ReduceOp::max);
  if (form.type == DataType::int8) form.type = DataType::int32;
}

}  // namespace fabmark::bench
