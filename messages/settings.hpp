#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <muster/messages/ids.hpp>
#include <muster/messages/overrides.hpp>
#include <muster/messages/teleport.hpp>
#include <muster/messages/time.hpp>

namespace muster {

struct team_rule {
  int min = 1;
  int max = 1;
  int min_to_start = 1;  ///< The minimum number of arrived players to start; at most `min`.

  friend bool operator==(const team_rule&, const team_rule&) = default;
};

/// The rules for a queue's matches after they have formed.
struct match_rules {
  std::optional<duration> ready_check;  ///< How long players have to accept a match.
  std::string place_by;                 ///< The attribute whose chosen value selects from `places`.
  std::map<std::string, place_id> places;
  std::optional<int> start_quorum;  ///< With this many arrivals, start after `start_grace`.
  duration start_grace = 10s;
  bool backfill = true;
  /// After this delay, an absent player's seat is backfilled. Empty: the delay follows the arrival
  /// times that the queue measures.
  std::optional<duration> overdue_after;
  duration keep_seats = 5min;      ///< How long a player who leaves a running match keeps the seat.
  bool reject_new_search = false;  ///< Applies while the player has a seat in a running match.
  std::optional<duration> arrival_deadline;  ///< Overrides `handoff_settings::arrival_deadline`.

  friend bool operator==(const match_rules&, const match_rules&) = default;
};

/// The minimum and maximum number of a team's players with one role.
struct role_rule {
  std::string name;
  int min = 0;
  int max = 0;

  friend bool operator==(const role_rule&, const role_rule&) = default;
};

/// Role rules by team index. On a team with any rules, every player is assigned one of its roles.
using team_roles = std::vector<std::vector<role_rule>>;

struct attribute_rule {
  enum class test {
    equal,   ///< All tickets have the same values, or all have none.
    common,  ///< At least one value is in every ticket's list.
  };
  std::string name;
  test kind = test::equal;
  /// The wait after which the rule no longer applies.
  std::optional<duration> dropped_after;
  std::vector<std::string> default_values;  ///< For a ticket without this attribute.

  friend bool operator==(const attribute_rule&, const attribute_rule&) = default;
};

/// Looser bounds for tickets that have waited for `after`. Unset fields keep their previous values.
struct relaxation {
  duration after{};
  std::optional<double> skill_spread;  ///< May be infinite.
  std::vector<int> min_sizes;          ///< By team.
  team_roles roles;

  friend bool operator==(const relaxation&, const relaxation&) = default;
};

/// Which ticket's wait determines how far a match's rules are relaxed.
enum class relax_by { longest_wait, every_ticket };

class matcher;
struct queue_rules;

struct matcher_factory : std::function<std::unique_ptr<matcher>(const queue_rules&)> {
  using function::function;

  /// `std::function` has no equality, so a factory equals only its own copies.
  std::shared_ptr<const char> identity = *this ? std::make_shared<char>() : nullptr;

  friend bool operator==(const matcher_factory& lhs, const matcher_factory& rhs) {
    return lhs.identity == rhs.identity;
  }
};

struct queue_rules {
  std::string name;
  place_id place{};
  std::vector<team_rule> teams;
  std::optional<double> skill_spread;  ///< Highest minus lowest ticket skill in a match.
  int min_tickets = 1;                 ///< 1 or 2: whether a single party may fill a match alone.
  duration ticket_ttl = 10min;
  match_rules match;
  team_roles roles;
  std::vector<attribute_rule> attribute_rules;
  std::vector<relaxation> relaxations;  ///< Earliest first.
  muster::relax_by relax_by = relax_by::longest_wait;
  duration gather{};  ///< Minimum wait: a new match needs a ticket that has waited this long.
  /// Creates a custom matcher for each version and matchmaking type. Empty: the built-in matcher.
  matcher_factory make_matcher;

  friend bool operator==(const queue_rules&, const queue_rules&) = default;
};

/// The retry delays of a teleport. In each list, element `i` is the delay after call `i + 1`, and
/// the last element repeats.
struct retry_policy {
  int max_calls = 3;
  std::vector<duration> waits_after_throw{1s, 2s};
  std::vector<duration> waits_after_failure{1s, 2s};
  std::vector<duration> waits_after_flood{5s, 10s};
  bool retry_unpinned = true;  ///< Retry `GameFull` and `GameEnded` if Roblox picks the server.

  friend bool operator==(const retry_policy&, const retry_policy&) = default;
};

struct teleport_settings {
  duration deadline = 30s;
  duration prepare = 10s;            ///< For the game's preparation; at most half the time left.
  duration shutdown_deadline = 28s;  ///< Measured from the start of the server's 30 s shutdown.
  policy_name match_policy = policy_name::standard;
  retry_policy standard;
  retry_policy guide{.max_calls = 4,
                     .waits_after_throw = {2s, 4s, 8s},
                     .waits_after_failure = {1s},
                     .waits_after_flood = {15s},
                     .retry_unpinned = false};

  friend bool operator==(const teleport_settings&, const teleport_settings&) = default;
};

struct handoff_settings {
  bool access_codes = false;  ///< Reserve through `ReserveServerAsync`, not by choosing an id.
  std::vector<duration> reserve_waits{2s, 4s, 8s};  ///< Delays between reserve attempts.
  duration reserve_timeout = 10s;
  duration entry_window = 600s;    ///< How long an external match accepts handoff requests.
  duration claim_lifetime = 900s;  ///< Of an external match or a transit server.
  duration arrival_deadline = 60s;
  int max_requeues = 3;
  /// How long a player's requeue count is kept.
  duration requeue_memory = 10min;
  duration host_absence = 2min;  ///< Abandon an unstarted match after this long without a link.
  duration started_host_absence = 30min;

  friend bool operator==(const handoff_settings&, const handoff_settings&) = default;
};

struct link_settings {
  duration lease = 30s;
  duration max_poll_wait = 20s;

  friend bool operator==(const link_settings&, const link_settings&) = default;
};

/// Resource limits of one universe. docs/limits.md describes what happens when each is exceeded.
struct universe_limits {
  int servers = 50'000;
  int tickets = 500'000;
  int matches = 500'000;
  duration lag = 250ms;  ///< New searches are shed while the event loop's lag exceeds this.
  int timeline_mb = 32;  ///< The memory for player and match timelines.

  friend bool operator==(const universe_limits&, const universe_limits&) = default;
};

struct universe_settings {
  universe_id id{"default"};
  std::optional<place_id> lobby_place;
  std::vector<queue_rules> queues;
  teleport_settings teleports;
  handoff_settings handoff;
  link_settings link;
  universe_limits limits;

  // The remaining fields are not read from the config file. `orders` holds the operator overrides.
  override_set orders;
  bool telemetry_enabled = false;  ///< Collect counters, tables and timelines for operators.

  friend bool operator==(const universe_settings&, const universe_settings&) = default;
};

}  // namespace muster
