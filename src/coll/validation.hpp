#pragma once

#include "coll/runtime/context.hpp"

namespace fabmark::coll {

/// All ranks together. Throws a UsageError on all if one rank's request is wrong, or the requests differ. The
/// problem refers to the request's counts.
Problem validate(Request& request, Context& context);

/// On this rank alone, for a valid request whose buffers now have other addresses. Throws a UsageError unless
/// the plan can run on them.
void validate_addresses(const Request& request, const Problem& problem, int rank);

/// The buffer as the public functions name it.
std::string_view buffer_name(Collective collective, Area area);

}  // namespace fabmark::coll
