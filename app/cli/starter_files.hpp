#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace muster::cli {

/// The directory of the connector's modules, relative to the output directory.
inline constexpr std::string_view connector_directory = "Muster";

/// A file that `muster init` writes. `path` is relative to the output directory.
struct starter_file {
  std::filesystem::path path;
  std::string text;

  /// Whether the file is part of the connector, which `--update` overwrites. Other files belong to
  /// the user once written.
  [[nodiscard]] bool is_connector() const;
};

/// Returns the embedded files of app/roblox/, plus two Roblox model files that contain the same
/// scripts.
std::vector<starter_file> get_starter_files();

}  // namespace muster::cli
