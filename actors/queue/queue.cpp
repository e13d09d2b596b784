#include <muster/actors/queue/queue.hpp>

#include <algorithm>
#include <deque>
#include <map>
#include <optional>

#include <muster/actors/queue/matcher_set.hpp>
#include <muster/actors/queue/proposal_table.hpp>
#include <muster/actors/queue/ticket_table.hpp>
#include <muster/messages/support/invariant.hpp>
#include <muster/messages/wire/enum_names.hpp>

namespace muster {
namespace {

constexpr std::size_t max_sampled_tickets = 16;
// About 2 ms, in the units of a matching pass.
constexpr std::size_t max_maintenance_work_per_turn = 20'000;
constexpr std::size_t work_per_maintenance_step = 8;

/// The queue actor. A ticket is stored in `tickets_`, waits in `matchers_`, and moves to
/// `proposals_` when matched. From there it is either closed or returned to its matcher.
///
/// An event that affects any number of tickets (a rule change, the end of a session, a deadline) is
/// handled as maintenance, a bounded amount in each turn. No pass runs until it is complete.
class queue {
 public:
  using interface = queue_actor;

  queue(actor_context& self, universe_ptr universe, queue_rules rules, matchmaking_type type)
      : self_(self),
        universe_(std::move(universe)),
        rules_(std::move(rules)),
        proposals_(self_, *universe_, rules_, type, matchers_, tickets_) {
    matchers_.set_paused(universe_->settings.orders.is_paused(rules_.name));
  }

  void on(enqueue_ticket request) {
    if (sessions_.try_emplace(request.session.id(), source_session{request.link, request.session})
            .second) {
      self_.watch(request.session);
    }
    tickets_.on(std::move(request));
  }

  void on(const acquire_player_result& result) { tickets_.on(result); }
  void on(const ticket_ready& message) { proposals_.on(message); }
  void on(update_backfill update) { proposals_.on(std::move(update)); }
  void on(const claim_completed& outcome) { proposals_.on(outcome); }
  void on(const arrivals_measured& message) { proposals_.on(message); }

  void on(const cancel_ticket& request) {
    if (const auto key = tickets_.find(request.link, request.ticket)) {
      proposals_.cancel_or_defer_ticket(
          *key, make_ticket_closed(ticket_outcome::canceled, request.reason));
    }
  }

  void on(const preempt_ticket& request) {
    if (!tickets_.contains(request.key)) return;
    // Close immediately: waiting for this ticket's other players could deadlock with the ticket
    // that is acquiring `request.user`.
    if (tickets_.at(request.key).phase == ticket_table::ticket_phase::acquiring_players)
      return tickets_.close_ticket(request.key, make_ticket_superseded(request.user));
    proposals_.cancel_or_defer_ticket(request.key, make_ticket_superseded(request.user));
  }

  void on(const get_ticket_status& request) {
    const auto key = tickets_.find(request.link, request.ticket);
    if (!key) return;
    const ticket_table::ticket_entry& ticket = tickets_.at(*key);
    const time_point now = self_.now();
    search_status status{request.ticket};
    if (!matchers_.is_paused())
      status.estimated_wait =
          proposals_.get_wait_estimate().estimate_remaining(now - ticket.match_candidate.since);
    if (ticket.phase == ticket_table::ticket_phase::waiting)
      status.held_by = matchers_.get_wait_reason(ticket.request.version, *key, now);
    tell(ticket.request.session, notify{std::move(status)});
  }

  void on(change_queue change) {
    if (matchers_.is_paused() && !change.paused) tickets_.restart_ttls(self_.now());
    matchers_.set_paused(change.paused);
    last_notified_session_ = 0;
    if (std::exchange(is_removed_, !change.rules) || change.rules != rules_) {
      if (change.rules) rules_ = std::move(*change.rules);
      matchers_.start_generation();
      tickets_.start_revalidation(is_removed_);
      proposals_.start_revalidation();
    }
    run_maintenance();
    self_.set_timer(self_.now());
  }

  void on(const get_queue_stats& request) {
    queue_stats stats{.name = rules_.name,
                      .tickets = tickets_.size(),
                      .players = tickets_.get_player_count(),
                      .usual_wait = proposals_.get_wait_estimate().estimate_remaining(0s),
                      .matches = proposals_.get_match_count(),
                      .waits = proposals_.get_wait_histogram()};
    const time_point now = self_.now();
    std::size_t remaining_reasons = matchers_.get_max_wait_reasons_per_turn();
    for (const ticket_key key : tickets_.get_oldest_keys(max_sampled_tickets)) {
      const ticket_table::ticket_entry& ticket = tickets_.at(key);
      stats.longest_wait = std::max(stats.longest_wait, now - ticket.match_candidate.since);
      if (ticket.phase != ticket_table::ticket_phase::waiting || remaining_reasons == 0) continue;
      --remaining_reasons;
      wait_reason reason = matchers_.get_wait_reason(ticket.request.version, key, now);
      auto& reason_stats = stats.held_by[std::string{wire::to_string(reason.kind)}];
      if (reason_stats.tickets++ == 0) reason_stats.example = std::move(reason.text);
    }
    request.answer->emplace().queues.push_back(std::move(stats));
  }

  void on_time() {
    const time_point now = self_.now();
    if (!run_maintenance()) return self_.set_timer(now);
    for (matcher_set::versioned_proposal& matcher_result : matchers_.run_pass(now))
      proposals_.on(std::move(matcher_result));
    self_.set_timer(std::min({matchers_.get_next_pass_time(), tickets_.get_next_expiry(),
                              proposals_.get_next_check_deadline()}));
  }

  /// A session ended, so its tickets are closed. If the game server reconnects, its snapshot
  /// restores them.
  void on_down(const caf::actor_addr& session) {
    const link_number link = extract_existing(sessions_, session.id()).link;
    abandoned_tickets_.append_range(tickets_.find_by_link(link));
    if (!run_maintenance()) self_.set_timer(self_.now());
  }

  /// Called after an exception. Keeps only the proposals that were sent to a claim, and drops every
  /// link, so that the game servers restore the other tickets from their snapshots.
  void recover() {
    for (const auto& [id, source] : sessions_) close_link(source.session);
    matchers_.clear();
    tickets_.close_all_except(proposals_.recover());
    self_.set_timer(self_.now());
  }

 private:
  struct source_session {
    link_number link{};
    session_actor session;
  };

  /// Returns false if maintenance remains after this turn's share.
  bool run_maintenance() {
    const auto get_work_count = [this] {
      return tickets_.get_work_count() + proposals_.get_work_count();
    };
    const time_point now = self_.now();
    const std::size_t work_limit = get_work_count() + max_maintenance_work_per_turn;
    for (std::size_t step_work = 0; get_work_count() + step_work < work_limit;
         step_work += work_per_maintenance_step)
      if (!run_maintenance_step(now)) return true;
    return false;
  }

  /// Returns false if there is nothing to do.
  bool run_maintenance_step(time_point now) {
    if (close_next_abandoned_ticket() || notify_next_session() ||
        proposals_.cancel_next_outdated_check() || tickets_.revalidate_next_ticket() ||
        proposals_.revalidate_next_backfill())
      return true;
    if (tickets_.get_next_expiry() <= now) {
      if (const auto key = tickets_.pop_expired())
        proposals_.cancel_or_defer_ticket(*key, make_ticket_closed(ticket_outcome::expired));
      return true;
    }
    if (proposals_.get_next_check_deadline() > now) return false;
    proposals_.expire_next_ready_check();
    return true;
  }

  bool close_next_abandoned_ticket() {
    if (abandoned_tickets_.empty()) return false;
    const ticket_key key = abandoned_tickets_.front();
    abandoned_tickets_.pop_front();
    if (tickets_.contains(key))
      proposals_.cancel_or_defer_ticket(key, make_ticket_closed(ticket_outcome::expired));
    return true;
  }

  bool notify_next_session() {
    if (!last_notified_session_) return false;
    const auto it = sessions_.upper_bound(*last_notified_session_);
    if (it == sessions_.end()) {
      last_notified_session_.reset();
      return false;
    }
    last_notified_session_ = it->first;
    tell(it->second.session, overrides_changed{});
    return true;
  }

  actor_context& self_;
  universe_ptr universe_;
  queue_rules rules_;
  bool is_removed_ = false;
  matcher_set matchers_{rules_};
  ticket_table tickets_{self_, *universe_, rules_, matchers_};
  proposal_table proposals_;
  std::map<caf::actor_id, source_session> sessions_;
  /// Set while sessions with later ids have yet to be told of a change to the queue.
  std::optional<caf::actor_id> last_notified_session_;
  std::deque<ticket_key> abandoned_tickets_;  ///< The tickets of sessions that have ended.
};

}  // namespace

queue_actor spawn_queue(universe_ptr universe, queue_rules rules, matchmaking_type type) {
  runtime& actor_runtime = universe->actor_runtime;
  return spawn<queue>(actor_runtime, {}, std::move(universe), std::move(rules), type);
}

}  // namespace muster
