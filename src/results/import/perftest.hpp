#pragma once

#include <functional>
#include <map>
#include <string>

#include "results/schema/result.hpp"

namespace fabmark::results {

/// What perftest says of one result: its JSON's members, or a table's cells under their titles without
/// blanks.
using PerftestFields = std::map<std::string, std::string, std::less<>>;

Result perftest_result(const PerftestFields& fields);

}  // namespace fabmark::results
