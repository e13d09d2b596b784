#pragma once

// The schema history of every store. A store records two numbers:
//
// - The migrations that were applied to it, in its table `migrations`.
// - Its format version: the number of the last breaking migration. A program can use the store if
//   it knows that migration, even if it does not know later ones.

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace muster {

/// One schema change, with the SQL for each store. Empty SQL leaves that store's schema unchanged.
struct migration {
  std::string_view sqlite_matches;
  std::string_view sqlite_keys;
  std::string_view sqlite_overrides;
  std::string_view postgres;
  /// True if earlier versions cannot use a store after its SQL has run. Prefer additive changes,
  /// such as a table or a nullable column, so that a cluster can upgrade one node at a time.
  bool is_breaking = false;
};

/// Migration number N is at index N - 1.
using migration_list = std::span<const migration>;

migration_list get_migrations();

/// The number of the migration that creates the table `migrations`.
inline constexpr int first_recorded_migration = 2;

/// Returns an error message if a store in `format_version` needs more than `migrations`.
std::optional<std::string> validate_format_version(int format_version, migration_list migrations);

}  // namespace muster
