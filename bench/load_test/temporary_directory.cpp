#include <muster/bench/load_test/temporary_directory.hpp>

#include <cstdlib>
#include <system_error>

namespace muster::bench {

temporary_directory::temporary_directory() {
  std::string path_template = std::filesystem::temp_directory_path() / "muster-bench-XXXXXX";
  if (mkdtemp(path_template.data()) == nullptr)
    throw std::system_error(errno, std::system_category(), "cannot create " + path_template);
  path_ = path_template;
}

temporary_directory::~temporary_directory() {
  std::error_code ignored_error;
  std::filesystem::remove_all(path_, ignored_error);
}

}  // namespace muster::bench
