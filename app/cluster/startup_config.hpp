#pragma once

#include <chrono>

#include <muster/app/config/config_source.hpp>

namespace muster::cluster {

/// What the database knows about a starting node's file and about the latest revision.
struct config_history {
  bool contains_file = false;  ///< The file equals the latest revision or an earlier one.
  bool is_file_latest = false;
  bool is_latest_loaded_from_file = false;  ///< A live node's file equals the latest revision.
  std::chrono::milliseconds latest_age{};   ///< Time since the latest revision was stored.
};

/// Returns true if a starting node's `file` should replace the latest revision: it is new to the
/// cluster, or it is a rollback. A rollback differs from a stale file in that it was written after
/// the latest revision was stored, and that no live node has that revision as its file.
inline bool should_store_at_startup(const config_source& file, const config_history& history,
                                    std::filesystem::file_time_type now) {
  if (file.is_example || history.is_file_latest) return false;
  if (!history.contains_file) return true;
  return file.modified_at && now - *file.modified_at < history.latest_age &&
         !history.is_latest_loaded_from_file;
}

}  // namespace muster::cluster
