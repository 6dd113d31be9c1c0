#pragma once

#include "coll/request/request.hpp"
#include "coll/runtime/context.hpp"

namespace fabmark::coll {

/// All ranks together. Throws a UsageError on all if one rank's request is wrong, or the requests differ.
ValidRequest validate(Request asked, Context& context);

/// On this rank alone. Throws a UsageError unless the request's plan can run on buffers at these addresses.
void validate_addresses(const ValidRequest& request, const Addresses& at, int rank);

/// The buffer as the public functions name it.
std::string_view buffer_name(Collective collective, Area area);

}  // namespace fabmark::coll
