#pragma once

#include <gmock/gmock.h>

#include <string>

#include "fabmark/error.hpp"

/// Expects the statement to throw a `Kind` whose message contains `text`.
#define EXPECT_FAILS(Kind, statement, text) \
  EXPECT_THAT([&] { statement; }, ::testing::ThrowsMessage<Kind>(::testing::HasSubstr(text)))
