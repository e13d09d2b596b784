#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace muster {

/// The TOML text from which a config was parsed. Cluster nodes share a config in this form.
struct config_source {
  std::string text;    ///< Empty if the config was built in code.
  std::string digest;  ///< The SHA-256 of `text`, in hexadecimal.
  std::optional<std::filesystem::file_time_type> modified_at;  ///< Set if `text` is from a file.
  bool is_example = false;  ///< The built-in config, used when no file is given.
};

/// Returns the TOML document `text` as JSON, or `null` if it is empty or not TOML. Comments are
/// omitted, since they are the only part of a valid config that could hold a secret.
std::string convert_toml_to_json(std::string_view text);

}  // namespace muster
