#pragma once

#include <filesystem>
#include <memory>

#include <muster/actors/store/storage.hpp>

namespace muster {

/// Opens `DATA/muster.db`, creating it and `data_directory` if needed, and locks out other
/// processes until the storage is destroyed. If the file is in use, damaged, in a newer format or
/// not Muster's, leaves it unchanged and throws a `std::runtime_error` that names the file and the
/// cause.
std::shared_ptr<storage> open_sqlite_storage(const std::filesystem::path& data_directory);

}  // namespace muster
