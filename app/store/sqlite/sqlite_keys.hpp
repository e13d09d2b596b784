#pragma once

#include <filesystem>
#include <memory>

#include <muster/app/auth/api_keys.hpp>

namespace muster {

/// Returns `DATA/keys.db`. Keys have a separate file so that `muster keys` never blocks a match
/// commit.
std::filesystem::path get_key_database_path(const std::filesystem::path& data_directory);

/// Opens the key database, creating it and `data_directory` if needed. Several processes may open
/// it at once.
std::unique_ptr<key_store> open_sqlite_key_store(const std::filesystem::path& data_directory);

}  // namespace muster
