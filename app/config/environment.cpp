#include <muster/app/config/environment.hpp>

#include <algorithm>
#include <format>

#include <boost/algorithm/string.hpp>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <muster/messages/support/invariant.hpp>

namespace muster {
namespace {

constexpr std::string_view operator_key_variable = "MUSTER_OPERATOR_KEY";
constexpr std::string_view game_key_prefix = "MUSTER_GAME_KEY";

[[noreturn]] void throw_variable_error(std::string_view name, std::string_view reason) {
  throw config_error{std::format("{}: {}", name, reason)};
}

/// Returns `nullopt` if no universe matches. That is not an error, since a reload may have removed
/// the universe.
std::optional<universe_id> find_universe_by_variable(
    const std::string& name, const std::vector<universe_settings>& universes) {
  std::optional<universe_id> matched_universe;
  for (const universe_settings& universe : universes) {
    if (get_key_variable_name(universe.id) != name) continue;
    if (matched_universe)
      throw_variable_error(name,
                           std::format("matches both {} and {}; rename one of these universes",
                                       matched_universe->text, universe.id.text));
    matched_universe = universe.id;
  }
  return matched_universe;
}

void append_environment_keys(std::vector<key_record>& keys, const std::string& comma_separated_keys,
                             const universe_id& universe) {
  const std::string name = get_key_variable_name(universe);
  for (const std::string& key_string : split_environment_keys(name, comma_separated_keys)) {
    const key_record key =
        make_key_record(key_string, universe.empty() ? key_kind::admin : key_kind::game, universe);
    if (const auto duplicate = std::ranges::find(keys, key.id, &key_record::id);
        duplicate != keys.end())
      throw_variable_error(
          name, std::format("duplicates a key in {}", get_key_variable_name(duplicate->universe)));
    keys.push_back(key);
  }
}

}  // namespace

environment_map read_secret_variables() {
  environment_map variables;
  for (const char* const* entry = environ; *entry; ++entry) {
    const std::string_view assignment = *entry;
    const std::string_view name = assignment.substr(0, assignment.find('='));
    const bool is_secret = name == store_url_variable || name == operator_key_variable ||
                           name.starts_with(game_key_prefix);
    if (is_secret && assignment.size() > name.size() + 1)
      variables.emplace(name, assignment.substr(name.size() + 1));
  }
  return variables;
}

std::string get_key_variable_name(const universe_id& universe) {
  if (universe.empty()) return std::string{operator_key_variable};
  std::string name = boost::to_upper_copy(std::format("{}_{}", game_key_prefix, universe.text));
  std::ranges::replace(name, '-', '_');
  return name;
}

std::vector<std::string> split_environment_keys(std::string_view name,
                                                const std::string& comma_separated_keys) {
  std::vector<std::string> keys;
  for (std::string& key : boost::split(keys, comma_separated_keys, boost::is_any_of(","))) {
    boost::trim(key);
    if (const auto reason = validate_key(key)) throw_variable_error(name, *reason);
  }
  return keys;
}

std::vector<key_record> parse_environment_keys(const environment_map& variables,
                                               const std::vector<universe_settings>& universes) {
  std::vector<key_record> keys;
  for (const auto& [name, value] : variables) {
    if (name == operator_key_variable) append_environment_keys(keys, value, {});
    if (!name.starts_with(game_key_prefix)) continue;
    if (const auto universe = find_universe_by_variable(name, universes)) {
      append_environment_keys(keys, value, *universe);
    } else {
      check_invariant(!universes.empty(), "a config has at least one universe");
      spdlog::warn("{} is not used: it names no universe of the config, as {} does", name,
                   get_key_variable_name(universes.front().id));
    }
  }
  return keys;
}

}  // namespace muster
