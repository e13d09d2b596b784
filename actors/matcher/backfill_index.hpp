#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include <muster/actors/matcher/nearest_ticket_scan.hpp>
#include <muster/actors/matcher/team_balance.hpp>

namespace muster {

/// A backfill request, converted to the form that the match search uses.
struct backfill_entry {
  match_id id;
  attributes picks;
  /// The lowest ticket skill among the seated players, with a synthetic key that identifies the
  /// request.
  index_entry min_skill_entry;
  index_entry max_skill_entry;
  /// The seated players as one party. Its avoid lists also include every user who must not join.
  party_details seated_players;
  avoid_filter seated_filter;
  std::vector<team_totals> seated_totals;  ///< Indexed by team.
  std::vector<match_format> formats;       ///< Indexed by relaxation stage.
  partition_list partitions;
  backfill_bucket_key bucket_id;
  bool is_inactive = false;

  search_anchor make_anchor() const;
  bool has_open_seats(std::size_t stage_index) const {
    return bucket_id.open_roles_by_stage[stage_index] != 0;
  }
};

/// The backfill requests in a matcher: the matches that have open seats.
class backfill_index {
 public:
  backfill_index(const compiled_rules& rules, partition_index& partitions)
      : rules_(rules), partitions_(partitions) {}

  /// Returns null, and adds nothing, if `request` has no seated players. Throws
  /// `std::invalid_argument` if the match already has a backfill request.
  const backfill_entry* add(const backfill_request& request);
  void remove(const match_id& match);
  const backfill_entry* find(ticket_key key) const;
  const backfill_entry* find(const match_id& match) const;

  /// Indexes a request whose search failed in its partitions, where later tickets can find it.
  void deactivate(ticket_key key, std::size_t stage_index);
  void activate(ticket_key key);

 private:
  const compiled_rules& rules_;
  partition_index& partitions_;
  std::map<ticket_key, backfill_entry> entries_by_key_;
  std::map<match_id, ticket_key> keys_by_match_;
  std::uint64_t last_key_ = 0;
};

}  // namespace muster
