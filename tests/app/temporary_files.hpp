#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

namespace muster::testing {

/// A new temporary directory that is deleted recursively on destruction.
class temporary_directory {
 public:
  temporary_directory() {
    std::string path_template = std::filesystem::temp_directory_path() / "muster-test-XXXXXX";
    if (!::mkdtemp(path_template.data()))
      throw std::runtime_error{"cannot create " + path_template};
    path_ = path_template;
  }
  ~temporary_directory() {
    std::error_code ignored_error;
    std::filesystem::remove_all(path_, ignored_error);
  }
  temporary_directory(const temporary_directory&) = delete;
  temporary_directory& operator=(const temporary_directory&) = delete;

  [[nodiscard]] const std::filesystem::path& get_path() const { return path_; }

 private:
  std::filesystem::path path_;
};

inline std::string read_file_contents(const std::filesystem::path& file) {
  std::ostringstream contents;
  contents << std::ifstream{file, std::ios::binary}.rdbuf();
  return contents.str();
}

/// An existing file keeps its mode.
inline void overwrite_file(const std::filesystem::path& file, const std::string& contents) {
  std::ofstream{file, std::ios::binary} << contents;
}

inline int get_file_mode(const std::filesystem::path& path) {
  return static_cast<int>(std::filesystem::status(path).permissions());
}

/// Runs `action` and returns the message of the `Error` that it throws.
template <class Error = std::runtime_error>
std::string get_error_message(const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no exception was thrown";
}

}  // namespace muster::testing
