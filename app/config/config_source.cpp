#include <muster/app/config/config_source.hpp>

#include <sstream>

#include <toml++/toml.h>

namespace muster {

std::string convert_toml_to_json(std::string_view text) try {
  if (text.empty()) return "null";
  const toml::table document = toml::parse(text);
  std::ostringstream json;
  json << toml::json_formatter{document};
  return json.str();
} catch (const toml::parse_error&) {
  return "null";
}

}  // namespace muster
