#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include <muster/actors/queue/matcher_set.hpp>
#include <muster/actors/universe.hpp>

namespace muster {

inline ticket_closed make_ticket_closed(ticket_outcome outcome,
                                        std::optional<ticket_reason> reason = {},
                                        std::optional<user_id> caused_by = {}) {
  return {{.outcome = outcome, .reason = reason, .user = caused_by}};
}

inline ticket_closed make_ticket_matched(const match_id& match, time_point formed_at) {
  return {{.outcome = ticket_outcome::matched, .match = match, .formed = formed_at}};
}

inline ticket_closed make_ticket_superseded(user_id user) {
  return {{.outcome = ticket_outcome::canceled, .reason = ticket_reason::superseded, .user = user},
          user};
}

/// The tickets of one queue. Each ticket owns its players, is in a matcher while its phase is
/// `waiting`, and is closed exactly once.
class ticket_table {
 public:
  enum class ticket_phase {
    /// Waiting for each player actor's reply, which may report that the ticket is already matched.
    acquiring_players,
    waiting,
    in_ready_check,  ///< In a proposal, until all players of the proposal accept.
    claiming,  ///< In a proposal whose commit has no known outcome yet, so it cannot be canceled.
  };

  struct ticket_entry {
    enqueue_ticket request;
    candidate match_candidate;
    std::size_t pending_player_count = 0;
    ticket_table::ticket_phase phase = ticket_phase::acquiring_players;
    int failed_claim_count = 0;
    rules_generation generation{};  ///< Of its matcher. Valid in phase `waiting`.
    std::size_t work = 0;           ///< The estimated work of moving it into or out of a matcher.
    match_id proposed_match;        ///< Valid in phase `in_ready_check`.
    /// Deferred until the ticket is known not to be matched.
    std::unique_ptr<ticket_closed> deferred_close;
    time_point ttl_start;  ///< Its key in `keys_by_age_`.
  };

  ticket_table(actor_context& self, const universe& universe, const queue_rules& rules,
               matcher_set& matchers)
      : self_(self), universe_(universe), rules_(rules), matchers_(matchers) {}

  void on(enqueue_ticket request);
  void on(const acquire_player_result& result);

  [[nodiscard]] bool contains(ticket_key key) const { return tickets_.contains(key); }
  [[nodiscard]] ticket_entry& at(ticket_key key) { return tickets_.at(key); }
  [[nodiscard]] std::optional<ticket_key> find(link_number link, const ticket_id& id) const;
  [[nodiscard]] std::vector<ticket_key> find_by_link(link_number link) const;

  /// Adds the ticket to its matcher, or closes it if it has a deferred close or fails revalidation.
  void start_waiting(ticket_key key);
  /// Closes a `waiting` ticket immediately. In any other phase, defers `close_message` unless an
  /// earlier close is already deferred.
  void close_or_defer(ticket_key key, ticket_closed close_message);
  void close_ticket(ticket_key key, ticket_closed close_message);
  /// Closes every ticket that is not in `kept_keys` as expired. The matchers must have been
  /// cleared.
  void close_all_except(const std::set<ticket_key>& kept_keys);

  /// Call after `matcher_set::start_generation`, because the rules changed or the queue was
  /// removed. Each existing ticket is validated again before it next enters a matcher.
  void start_revalidation(bool is_queue_removed);
  /// Moves one ticket to a matcher of the current rules. Returns false if none is left to visit.
  bool revalidate_next_ticket();

  /// Call when the queue resumes. No ticket expires during a pause, and afterwards each ticket gets
  /// its full time to live from `now`.
  void restart_ttls(time_point now) { ttl_restarted_at_ = now; }
  /// Requires that `get_next_expiry` has been reached. Returns the oldest ticket, unless a restore
  /// has extended its time to live. Each ticket is returned only once.
  std::optional<ticket_key> pop_expired();
  [[nodiscard]] time_point get_next_expiry() const;

  /// Returns the total estimated work of all tickets that started waiting or were closed.
  [[nodiscard]] std::size_t get_work_count() const { return work_count_; }
  [[nodiscard]] std::size_t size() const { return tickets_.size(); }
  [[nodiscard]] std::size_t get_player_count() const { return player_count_; }
  [[nodiscard]] std::vector<ticket_key> get_oldest_keys(std::size_t max_count) const;

 private:
  [[nodiscard]] std::optional<ticket_closed> validate_ticket(
      const candidate& match_candidate) const;
  [[nodiscard]] player_owner make_player_owner(ticket_key key) const {
    return {self_.handle<queue_actor>(), key};
  }

  actor_context& self_;
  const universe& universe_;
  const queue_rules& rules_;
  matcher_set& matchers_;
  std::uint64_t last_key_ = 0;
  /// Ordered, so that revalidation can resume at a key, and so that no insert has to rehash.
  std::map<ticket_key, ticket_entry> tickets_;
  std::map<std::pair<link_number, ticket_id>, ticket_key> keys_by_id_;
  /// The tickets that `pop_expired` has not returned yet.
  std::set<std::pair<time_point, ticket_key>> keys_by_age_;
  time_point ttl_restarted_at_ = time_point::min();
  std::size_t player_count_ = 0;
  std::size_t work_count_ = 0;
  ticket_key last_key_before_rule_change_{};
  ticket_key last_revalidated_key_{};
  bool is_queue_removed_ = false;
};

}  // namespace muster
