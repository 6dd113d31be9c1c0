#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "util/text.hpp"

// In any text of a check, {{name}} stands for a variable. Other braces are left to the shell.
namespace fabmark::results {

using Variables = std::map<std::string, std::string, std::less<>>;

/// The names of the variables that `text` uses.
Words variables_in(std::string_view text);

/// Throws a UsageError for a variable that has no value. The values are not searched for variables.
std::string filled_in(std::string_view text, const Variables& variables);

}  // namespace fabmark::results
