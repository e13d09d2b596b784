#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <muster/messages/backfill_request.hpp>
#include <muster/messages/commands.hpp>
#include <muster/messages/ownership.hpp>
#include <muster/messages/settings.hpp>

namespace muster {

/// The ticket data that the attribute, role and avoid-list rules read.
struct party_details {
  struct member {
    user_id user{};
    /// Accepted roles, in order of preference. Empty accepts any role.
    std::vector<std::string> roles;
    /// Users who must not be in the same match as this player.
    std::vector<user_id> avoid;
  };
  std::vector<member> members;
  muster::attributes attributes;
};

/// The matcher's view of a waiting ticket.
struct candidate {
  ticket_key key{};
  /// The number of players in the party.
  int size = 1;
  double skill = 0;  ///< The mean skill of the party's players.
  /// The start of the wait: the current time minus the ticket's total wait time.
  time_point since;
  /// May be null if the party has no attributes, roles or avoid lists.
  std::shared_ptr<const party_details> details;
};

/// A proposed new match, or the tickets proposed to backfill an existing match.
struct match_proposal {
  std::vector<std::vector<ticket_key>> teams;
  /// The attribute values chosen for the match, such as its map.
  attributes picks;
  std::map<user_id, std::string> roles;
  match_id fills;  ///< The id of the match to backfill. Empty for a new match.
};

struct pass_result {
  std::vector<match_proposal> matches;
  /// True if the pass stopped at its work limit; the next pass resumes the work.
  bool unfinished = false;
  /// Before this time, only a new ticket or backfill request can make a match possible.
  time_point next_change = never;
};

/// Holds the waiting tickets of one queue (the pool) and searches them for matches.
class matcher {
 public:
  virtual ~matcher() = default;

  /// Adds `ticket` to the pool. The key of a removed ticket may be reused. Throws
  /// `std::invalid_argument` if the key is already in the pool, the skill is not finite or the size
  /// is less than 1. A party that is too large for every team is accepted but never matched.
  virtual void add(const candidate& ticket) = 0;
  /// Removes the ticket from the pool. Does nothing if `key` is not in the pool.
  virtual void remove(ticket_key key) = 0;

  /// Adds a backfill request. Backfill requests are served before new matches form. The pool must
  /// not already hold a request for the same match.
  virtual void offer(const backfill_request& request) = 0;
  /// Removes the backfill request of `match`. Does nothing if the pool holds none.
  virtual void withdraw(const match_id& match) = 0;

  /// Runs one matching pass. Removes the matched tickets from the pool, and each backfill request
  /// that received a ticket. One unit of `work_limit` is about one ticket examined. A `work_limit`
  /// of 0 still makes progress.
  virtual pass_result pass(time_point now, std::size_t work_limit) = 0;

  /// Returns the reason why the ticket with `key`, which is in the pool, has no match at `now`.
  virtual wait_reason explain(ticket_key key, time_point now) = 0;
};

/// Creates the built-in matcher. Throws `std::invalid_argument` unless `rules` has at least one
/// team, and each team has 1 <= min <= max.
std::unique_ptr<matcher> make_matcher(const queue_rules& rules);

/// Returns a human-readable reason if `ticket` can never be matched under `rules`, and
/// `std::nullopt` otherwise.
std::optional<std::string> get_unmatchable_reason(const queue_rules& rules,
                                                  const candidate& ticket);

}  // namespace muster
