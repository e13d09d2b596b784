#include <muster/app/store/sqlite/sqlite_backup.hpp>

#include <muster/app/process/files.hpp>
#include <muster/app/store/sqlite/database_file.hpp>

namespace muster {

void create_sqlite_backup(const std::filesystem::path& data_directory,
                          const std::filesystem::path& output_directory) {
  create_directory_atomically(
      output_directory, [&](const std::filesystem::path& staging_directory) {
        for (const database_format& format : {keys_format, overrides_format, matches_format})
          copy_database_file(data_directory / format.file_name, format,
                             staging_directory / format.file_name);
      });
}

}  // namespace muster
