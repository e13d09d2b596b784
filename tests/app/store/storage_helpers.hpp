#pragma once

#include <string>
#include <vector>

#include <muster/actors/store/storage.hpp>

namespace muster::testing {

inline const universe_id arena_universe{"arena"};

using commit_results = std::vector<bool>;
using record_list = std::vector<match_record>;

inline match_record make_match_record(small_string id, const std::vector<int>& players) {
  match_record record{.id = {std::move(id)},
                      .revision = 1,
                      .place = place_id{1},
                      .start_minimums = {1},
                      .team_sizes = {1}};
  for (const int player : players) record.seats.push_back({.user = user_id{player}});
  return record;
}

inline match_write make_put_write(match_record record,
                                  const universe_id& universe = arena_universe) {
  return {universe, std::make_shared<const match_record>(std::move(record))};
}

inline match_write make_erase_write(match_record record,
                                    const universe_id& universe = arena_universe) {
  match_write write = make_put_write(std::move(record), universe);
  write.erase = true;
  return write;
}

inline commit_results commit_writes(storage& database, const std::vector<match_write>& writes) {
  return database.commit_writes(writes);
}

inline std::optional<std::uint64_t> read_revision(storage& database, const universe_id& universe,
                                                  const match_id& match) {
  const match_write lookup_write = make_put_write({match}, universe);
  return database.get_revisions({&lookup_write, 1}).at(0);
}

}  // namespace muster::testing
