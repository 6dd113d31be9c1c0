#include "results/accept/variables.hpp"

#include <algorithm>
#include <cctype>

#include "util/error.hpp"

namespace fabmark::results {
namespace {

/// `text` with each {{name}} replaced by what `value_of` gives for the name.
std::string substituted(std::string_view text, const std::function<std::string(std::string_view)>& value_of) {
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  std::string result;
  for (std::size_t close = 0; (close = text.find("}}")) != std::string_view::npos;
       text.remove_prefix(close + 2)) {
    const std::size_t open = text.rfind("{{", close);
    const std::string_view name = open < close ? trim(text.substr(open + 2, close - open - 2)) : "";
    if (!name.empty() && std::ranges::all_of(name, in_name)) {
      result.append(text.substr(0, open)).append(value_of(name));
    } else {
      result.append(text.substr(0, close + 2));
    }
  }
  return result.append(text);
}

}  // namespace

Words variables_in(std::string_view text) {
  Words names;
  substituted(text, [&](std::string_view name) { return std::string(names.emplace_back(name)); });
  return names;
}

std::string filled_in(std::string_view text, const Variables& variables) {
  return substituted(text, [&](std::string_view name) {
    const auto found = variables.find(name);
    if (found == variables.end())
      fail<UsageError>("{{{{{0}}}}} has no value; give --set {0}=VALUE, or set it under [variables]", name);
    return found->second;
  });
}

}  // namespace fabmark::results
