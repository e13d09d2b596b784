#pragma once

// The files under `DATA/keys/`, which hold the initial key of each universe and of the operator.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <muster/app/auth/api_keys.hpp>

namespace muster {

/// Returns an error message if `universe` is not a valid name. The name is also used as the key
/// file's name.
std::optional<std::string> validate_universe_name(const universe_id& universe);

/// Returns the path of a universe's initial key, `DATA/keys/NAME.key`. Here and in
/// `issue_initial_keys`, an empty universe id denotes the operator.
std::filesystem::path get_key_file_path(const std::filesystem::path& data_directory,
                                        const universe_id& universe);

/// Returns the key in `file`. Throws if other users can access the file or the key is malformed.
std::string read_key_file(const std::filesystem::path& file);

/// For each of `universes` that has never had a key, adds the key from its key file to `store`, and
/// creates that file if needed. Throws a `std::runtime_error` that names the file and the fix, but
/// never a key.
void issue_initial_keys(key_store& store, const std::filesystem::path& data_directory,
                        const std::vector<universe_id>& universes);

}  // namespace muster
