#pragma once

// The sort order of the rows in `universe_stats`, which decides which rows survive truncation.

#include <algorithm>
#include <tuple>
#include <vector>

#include <muster/messages/stats.hpp>

namespace muster {

inline bool is_ranked_before(const stuck_player& lhs, const stuck_player& rhs) {
  return std::tie(lhs.since, lhs.user) < std::tie(rhs.since, rhs.user);
}

inline bool is_ranked_before(const timeline_entry& lhs, const timeline_entry& rhs) {
  return lhs.when > rhs.when;
}

inline bool is_ranked_before(const server_row& lhs, const server_row& rhs) {
  return std::tie(rhs.draining, rhs.players, lhs.id) < std::tie(lhs.draining, lhs.players, rhs.id);
}

inline bool is_ranked_before(const server_group& lhs, const server_group& rhs) {
  return std::tie(rhs.servers, lhs.place, lhs.version) <
         std::tie(lhs.servers, rhs.place, rhs.version);
}

inline bool is_ranked_before(const match_row& lhs, const match_row& rhs) {
  return std::tie(lhs.started, rhs.since, lhs.id) < std::tie(rhs.started, lhs.since, rhs.id);
}

template <class Row>
void keep_top_rows(std::vector<Row>& rows) {
  const auto kept_count = std::min<std::ptrdiff_t>(std::ssize(rows), universe_stats::max_rows);
  std::partial_sort(rows.begin(), rows.begin() + kept_count, rows.end(),
                    [](const Row& lhs, const Row& rhs) { return is_ranked_before(lhs, rhs); });
  rows.erase(rows.begin() + kept_count, rows.end());
}

}  // namespace muster
