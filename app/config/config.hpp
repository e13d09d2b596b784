#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include <muster/app/auth/api_keys.hpp>
#include <muster/app/config/config_error.hpp>
#include <muster/app/config/config_source.hpp>
#include <muster/messages/settings.hpp>

namespace muster {

struct config {
  std::vector<universe_settings> universes;  ///< At least one, in file order.
  /// Valid in addition to the stored keys. Never stored.
  std::vector<key_record> environment_keys;
  config_source source;
};

/// Reads a TOML config file. Throws `config_error` if `file` is unreadable or invalid.
config load_config(const std::filesystem::path& file);

/// Parses TOML `text`. Throws a `config_error`, with `source_name` as the file name, if it is
/// invalid.
config parse_config(std::string_view text, std::string_view source_name);

/// Returns the config used when there is no config file: the universe "default" with the queues
/// `duel`, `ranked` and `coop`, and placeholder place ids.
config make_example_config();

}  // namespace muster
