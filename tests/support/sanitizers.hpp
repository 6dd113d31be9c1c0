#pragma once

namespace fabmark::test {

/// Whether this is a build with a sanitizer, under which the largest cases take too long.
inline constexpr bool sanitized = sizeof(FABMARK_SANITIZE) > 1;

}  // namespace fabmark::test
