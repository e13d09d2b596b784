#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <muster/actors/queue/arrival_estimator.hpp>
#include <muster/actors/queue/ticket_table.hpp>
#include <muster/actors/queue/wait_estimate.hpp>

namespace muster {

/// Tracks a queue's match proposals from the ready check to the outcome of the commit. A proposal
/// is either a new match or a backfill of an existing match.
class proposal_table {
 public:
  proposal_table(actor_context& self, const universe& universe, const queue_rules& rules,
                 matchmaking_type type, matcher_set& matchers, ticket_table& tickets)
      : self_(self),
        universe_(universe),
        rules_(rules),
        type_(type),
        matchers_(matchers),
        tickets_(tickets) {}

  void on(update_backfill update);
  void on(matcher_set::versioned_proposal matcher_result);
  void on(const ticket_ready& message);
  void on(const claim_completed& outcome);
  void on(const arrivals_measured& message) {
    arrivals_[message.place].record_arrivals(message.delays);
  }

  /// Closes the ticket and cancels its ready check, if any. If the ticket's match is being
  /// committed, the close takes effect only if that commit fails.
  void cancel_or_defer_ticket(ticket_key key, ticket_closed close_message);

  /// Requires that `get_next_check_deadline` has been reached.
  void expire_next_ready_check();
  [[nodiscard]] time_point get_next_check_deadline() const;

  /// Call after `matcher_set::start_generation`. No existing ready check can succeed from then on.
  void start_revalidation();
  /// Cancels one ready check of earlier rules. Returns false if there is none.
  bool cancel_next_outdated_check();
  /// Moves one backfill request to a matcher of the current rules, or drops it if its team count no
  /// longer fits. Returns false if none is left to visit.
  bool revalidate_next_backfill();
  /// Returns the total estimated work of all backfill requests that entered or left a matcher.
  [[nodiscard]] std::size_t get_work_count() const { return work_count_; }

  /// Call after the matchers were cleared. Drops every proposal that has not been sent to a claim,
  /// and returns the tickets of the remaining proposals.
  std::set<ticket_key> recover();

  [[nodiscard]] const wait_estimate& get_wait_estimate() const { return wait_estimate_; }
  [[nodiscard]] const time_histogram& get_wait_histogram() const { return wait_histogram_; }
  [[nodiscard]] std::uint64_t get_match_count() const { return match_count_; }

 private:
  struct open_proposal {
    std::string version;
    match_proposal match;
    std::vector<ticket_key> tickets;
    std::uint64_t backfill_generation = 0;
    std::uint64_t ready_check_number = 0;
    std::set<std::pair<ticket_key, user_id>> unanswered;
    bool is_claiming = false;
    time_point formed_at;
  };

  struct stored_backfill {
    update_backfill update;
    std::optional<rules_generation> generation;  ///< Of its matcher. Empty if it is in none.
  };

  struct open_ready_check {
    match_id match;
    time_point deadline;
  };

  [[nodiscard]] bool has_matching_team_count(const update_backfill& update) const {
    return update.seats.open.size() == rules_.teams.size();
  }
  void start_ready_check(const match_id& id, duration timeout);
  void cancel_proposal(const match_id& id);
  void return_to_pool(ticket_key key, const open_proposal& proposal);
  void remove_from_matcher(stored_backfill& backfill);
  void restore_backfill(const match_id& match);
  void start_claim(const match_id& id);

  actor_context& self_;
  const universe& universe_;
  const queue_rules& rules_;
  matchmaking_type type_;
  matcher_set& matchers_;
  ticket_table& tickets_;
  wait_estimate wait_estimate_;
  time_histogram wait_histogram_;
  std::map<place_id, arrival_estimator> arrivals_;
  std::uint64_t match_count_ = 0;
  std::map<match_id, open_proposal> proposals_;
  std::uint64_t last_ready_check_number_ = 0;
  std::uint64_t last_outdated_check_number_ = 0;
  /// Keyed by check number. All checks have the same timeout, so this is also deadline order.
  std::map<std::uint64_t, open_ready_check> ready_checks_;
  /// Each request is in a matcher, unless its match has an open proposal.
  std::map<match_id, stored_backfill> backfills_;
  /// Set while backfill requests with later ids may be in the matchers of earlier rules.
  std::optional<match_id> last_revalidated_backfill_;
  std::size_t work_count_ = 0;
};

}  // namespace muster
