#pragma once

// Reads secrets from environment variables, which keeps them out of process lists and config files.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <muster/app/config/config.hpp>

namespace muster {

inline constexpr const char* store_url_variable = "MUSTER_STORE";

/// Maps variable names to values.
using environment_map = std::map<std::string, std::string>;

/// Returns this process's variables that hold the store URL or API keys. Omits empty variables.
environment_map read_secret_variables();

/// Returns `MUSTER_OPERATOR_KEY` if `universe` is empty. Otherwise returns `MUSTER_GAME_KEY_`
/// followed by the universe's name in upper case, with `-` replaced by `_`.
std::string get_key_variable_name(const universe_id& universe);

/// Returns the one or more keys in `comma_separated_keys`, the value of the variable `name`. Throws
/// a `config_error` that names the variable but never its value.
std::vector<std::string> split_environment_keys(std::string_view name,
                                                const std::string& comma_separated_keys);

/// Returns the keys in `variables` for the operator and for `universes`, which must not be empty. A
/// variable may hold several comma-separated keys. Throws a `config_error` that names the variable
/// but never its value.
std::vector<key_record> parse_environment_keys(const environment_map& variables,
                                               const std::vector<universe_settings>& universes);

}  // namespace muster
