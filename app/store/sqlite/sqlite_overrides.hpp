#pragma once

#include <filesystem>
#include <memory>

#include <muster/app/store/override_store.hpp>

namespace muster {

/// Opens the store of operator overrides in `DATA/orders.db`, creating the file if needed.
std::unique_ptr<override_store> open_sqlite_override_store(
    const std::filesystem::path& data_directory);

}  // namespace muster
