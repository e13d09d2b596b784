#include <muster/bench/platform/return_data.hpp>

#include <algorithm>
#include <format>

namespace muster::bench {

std::string format_return_data(return_reason reason) {
  return std::format(R"({{"{}":"{}"}})", return_reason_key,
                     return_reason_names.at(std::to_underlying(reason)));
}

std::optional<return_reason> parse_return_reason(std::string_view teleport_data) {
  static const std::string prefix = std::format(R"("{}":")", return_reason_key);
  const std::size_t prefix_index = teleport_data.find(prefix);
  if (prefix_index == std::string_view::npos) return std::nullopt;
  teleport_data.remove_prefix(prefix_index + prefix.size());
  const auto* const name_it =
      std::ranges::find(return_reason_names, teleport_data.substr(0, teleport_data.find('"')));
  if (name_it == return_reason_names.end()) return std::nullopt;
  return static_cast<return_reason>(name_it - return_reason_names.begin());
}

}  // namespace muster::bench
