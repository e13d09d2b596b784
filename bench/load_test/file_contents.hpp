#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <utility>

namespace muster::bench {

/// Returns an empty string if `file` cannot be read, such as a log that does not exist yet.
[[nodiscard]] inline std::string read_file_contents(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return std::move(text).str();
}

}  // namespace muster::bench
