#pragma once

#include <gmock/gmock.h>

#include <string>

#include "fabmark/error.hpp"

/// Expects the statement to throw a `Kind` whose message contains `text`.
#define EXPECT_FAILS(Kind, statement, text) \
  EXPECT_THAT([&] { statement; }, ::testing::ThrowsMessage<Kind>(::testing::HasSubstr(text)))

namespace fabmark::test {

/// Matches a function that throws a UsageError whose message contains `text`.
inline auto refuses(const std::string& text) {
  return ::testing::ThrowsMessage<UsageError>(::testing::HasSubstr(text));
}

}  // namespace fabmark::test
