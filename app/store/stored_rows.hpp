#pragma once

// Decoding of stored rows. A row that is damaged, or that only a newer version understands, must
// not block the others.

#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include <muster/app/auth/api_keys.hpp>
#include <muster/app/store/override_store.hpp>
#include <muster/messages/match.hpp>

namespace muster {

/// Logs the cause and returns `nullopt` if `text` is not a valid record. The caller must then move
/// the row to `quarantined_matches` and free its seats, or its players could never match again.
std::optional<match_record> decode_stored_match(const universe_id& universe, std::string_view match,
                                                std::string_view text);

/// Skips invalid rows of the tables that are polled, and logs each such row once. The rows stay in
/// the store, for the nodes that can decode them.
class row_filter {
 public:
  std::vector<stored_override> filter_overrides(std::vector<stored_override> overrides);

  /// Returns `nullopt` if `kind_name` is unknown. That key then authorizes nothing on this node.
  std::optional<key_kind> decode_key_kind(const key_id& key, std::string_view kind_name);

 private:
  void log_once(const std::string& message);

  std::unordered_set<std::string> logged_messages_;
};

}  // namespace muster
