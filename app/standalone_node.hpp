#pragma once

#include <filesystem>
#include <memory>

#include <muster/app/api/backend_node.hpp>

namespace muster {

/// Returns a node that runs every configured universe on the SQLite databases in `data_directory`.
/// Throws as `open_sqlite_storage` does. `actor_runtime` must outlive the node.
std::unique_ptr<backend_node> make_standalone_node(runtime& actor_runtime,
                                                   const std::filesystem::path& data_directory);

}  // namespace muster
