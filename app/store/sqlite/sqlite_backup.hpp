#pragma once

#include <filesystem>

namespace muster {

/// Copies the databases of `data_directory`, which may be in use, to the new private directory
/// `output_directory`. That directory appears complete and synced, or not at all. Throws if it
/// exists.
void create_sqlite_backup(const std::filesystem::path& data_directory,
                          const std::filesystem::path& output_directory);

}  // namespace muster
