#pragma once

#include <filesystem>
#include <string_view>

namespace muster {

/// Returns the path of `name` in the directory of the running executable. Unlike a search of PATH,
/// this finds the executable of the same build or package.
inline std::filesystem::path get_sibling_executable(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

}  // namespace muster
