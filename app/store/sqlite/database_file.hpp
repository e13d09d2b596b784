#pragma once

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string_view>

#include <SQLiteCpp/Database.h>

#include <muster/app/store/migrations.hpp>

namespace muster {

/// One of the SQLite files in the data directory.
struct database_format {
  std::string_view file_name;
  int application_id = 0;
  std::string_view migration::* sql = nullptr;  ///< Selects this file's part of each migration.
};

// The application ids spell "MSTR", "MSTK" and "MSTO".
inline constexpr database_format matches_format{"muster.db", 0x4D535452,
                                                &migration::sqlite_matches};
inline constexpr database_format keys_format{"keys.db", 0x4D53544B, &migration::sqlite_keys};
inline constexpr database_format overrides_format{"orders.db", 0x4D53544F,
                                                  &migration::sqlite_overrides};

/// Opens `file` for durable writes, creating it if it does not exist, and applies each of
/// `migrations` that it lacks in its own transaction. Throws without modifying the file if it is
/// damaged, too new or does not match `format`.
SQLite::Database open_database_file(const std::filesystem::path& file,
                                    const database_format& format,
                                    migration_list migrations = get_migrations());

/// Writes a consistent, compacted copy of `file` to the new file `destination`, with mode 0600.
/// Neither modifies `file` nor blocks its writers. Does not sync the copy.
void copy_database_file(const std::filesystem::path& file, const database_format& format,
                        const std::filesystem::path& destination);

/// Constructs a `Store` on `file`, and adds the path to SQLite's errors, which omit it.
template <class Store>
std::unique_ptr<Store> open_store(const std::filesystem::path& file) try {
  return std::make_unique<Store>(file);
} catch (const SQLite::Exception& error) {
  throw std::runtime_error{file.string() + ": cannot open: " + error.what()};
}

}  // namespace muster
