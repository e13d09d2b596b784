#include <muster/actors/player/player.hpp>

#include <muster/actors/player/precedence.hpp>
#include <muster/actors/player/requeue_counter.hpp>

namespace muster {
namespace {

// A player who is away for longer has left the game, and would not expect to be searching.
constexpr duration max_resume_delay = 3min;

/// A player has at most one owner: a ticket or a seat. A later request waits until the current
/// owner releases the player. A seat releases its player only after that change is committed.
class player {
 public:
  using interface = player_actor;

  player(actor_context& self, universe_ptr universe, user_id user, bool is_studio)
      : self_(self), universe_(std::move(universe)), user_(user), is_studio_(is_studio) {}

  void on(acquire_player request) {
    if (try_resume_seat(request)) return;
    // A canceled ticket waits only for its own copy from an earlier link, which may be in a claim.
    if (request.is_canceled &&
        !(current_owner_ && is_same_ticket(request.origin, current_owner_->origin)))
      return send_acquire_result(request.by, {});
    const acquire_player* competing_request =
        pending_request_ ? pending_request_.get() : current_owner_.get();
    if (competing_request != nullptr &&
        !takes_precedence(request.origin, competing_request->origin)) {
      return send_acquire_result(request.by, {.refused = ticket_reason::superseded});
    }
    const auto superseded_request =
        std::exchange(pending_request_, std::make_unique<acquire_player>(std::move(request)));
    if (superseded_request)
      send_acquire_result(superseded_request->by, {.refused = ticket_reason::superseded});
    if (current_owner_ && !superseded_request) preempt_owner();
    grant_pending_request();
  }

  void on(const release_player& message) {
    if (pending_request_ && pending_request_->by == message.by) pending_request_.reset();
    if (current_owner_ && current_owner_->by == message.by) current_owner_.reset();
    grant_pending_request();
  }

  void on(seat_assigned assignment) {
    if (!current_owner_) current_owner_ = std::make_unique<acquire_player>();
    *current_owner_ = {{.match = std::move(assignment.match)}, std::move(assignment.origin)};
    match_formed_at_ = assignment.formed;
    requeues_.reset_carried_wait();
    seated_visit_.reset();
    pending_return_.reset();
    if (pending_request_ && try_resume_seat(*pending_request_)) pending_request_.reset();
    if (pending_request_) preempt_owner();
  }

  void on(const seat_freed& message) {
    if (!current_owner_ || current_owner_->by.match != message.match) return;
    last_seat_owner_ = std::move(current_owner_);
    requeues_.record_seat_outcome(message);
    grant_pending_request();
  }

  void on(const seat_release_rejected& rejection) {
    if (!current_owner_ || current_owner_->by.match != rejection.match || !pending_request_) return;
    const auto reason = rejection.stale ? ticket_reason::superseded : ticket_reason::in_a_match;
    send_acquire_result(std::exchange(pending_request_, nullptr)->by, {.refused = reason});
  }

  void on(const find_seat& request) const {
    if (has_seat()) return universe_->claims.tell(current_owner_->by.match, request);
    tell(request.session, notify{running_match{request.player}});
  }

  void on(const lobby_visit& visit) {
    if (pending_return_) return announce_return(visit);
    // A snapshot also lists the visit that the player was matched from.
    if (!has_seat() || visit.joined <= *match_formed_at_) return;
    seated_visit_ = std::make_unique<lobby_visit>(visit);
    universe_->claims.tell(current_owner_->by.match, player_sighted{user_, visit.joined});
  }

  void on(match_return details) {
    const auto visit = std::move(seated_visit_);
    // The player has moved on to another ticket or match.
    if (pending_request_ || (current_owner_ && current_owner_->by.match != details.match)) return;
    const bool may_be_in_lobby = visit && !details.is_evicted;
    pending_return_ = std::make_unique<pending_return>(std::move(details), self_.now());
    if (may_be_in_lobby) announce_return(*visit);
    start_expiry_timer();
  }

  void on_time() {
    if (current_owner_) return;
    if (self_.now() < history_expiry_) return self_.set_timer(history_expiry_);
    requeues_ = {};
    pending_return_.reset();
  }

  /// After an exception, keeps the current owner, which the store or a queue still references, and
  /// repeats the preemption for the pending request.
  void recover() {
    if (current_owner_ && pending_request_) preempt_owner();
    grant_pending_request();
  }

  [[nodiscard]] bool idle() const { return !current_owner_ && !has_history(); }

 private:
  struct pending_return {
    match_return details;
    time_point lost_at;
    /// The visit that was told. Only that visit is told again, when its server opens a new link.
    std::optional<visit_id> announced_visit;
  };

  [[nodiscard]] bool has_seat() const { return current_owner_ && match_formed_at_; }
  [[nodiscard]] bool has_history() const { return pending_return_ || !requeues_.is_zero(); }

  void announce_return(const lobby_visit& visit) {
    auto& [details, lost_at, announced_visit] = *pending_return_;
    if (announced_visit.value_or(visit.player.visit) != visit.player.visit) return;
    announced_visit = visit.player.visit;
    if (visit.joined > lost_at + max_resume_delay) details.search.reset();
    tell(visit.session, returning_player{visit.player, details});
  }

  void start_expiry_timer() {
    if (!has_history()) return;
    history_expiry_ = self_.now() + universe_->settings.handoff.requeue_memory;
    self_.set_timer(history_expiry_);
  }

  /// If `request` is for the ticket that produced the player's current seat, replies with that
  /// match and returns true. A snapshot restores such a ticket when its server was not notified of
  /// the match.
  bool try_resume_seat(const acquire_player& request) const {
    if (!current_owner_ || current_owner_->by.queue ||
        !is_same_ticket(request.origin, current_owner_->origin)) {
      return false;
    }
    send_acquire_result(request.by, {.match = current_owner_->by.match,
                                     .formed = match_formed_at_.value_or(time_point{})});
    return true;
  }

  void preempt_owner() const {
    const player_owner& owner = current_owner_->by;
    if (owner.queue) return tell(owner.queue, preempt_ticket{owner.key, user_});
    universe_->claims.tell(owner.match, free_seat{owner.match,
                                                  user_,
                                                  absence_reason::moved_on,
                                                  pending_request_->origin.server,
                                                  {},
                                                  pending_request_->origin.joined,
                                                  is_studio_});
  }

  void grant_pending_request() {
    if (current_owner_) return;
    if (auto request = std::exchange(pending_request_, nullptr)) {
      if (!request->by.queue ||
          requeues_.try_start_search(universe_->settings.handoff.max_requeues)) {
        current_owner_ = std::move(request);
        match_formed_at_.reset();
        seated_visit_.reset();
        pending_return_.reset();
        // A restored ticket that was never notified of its released seat already includes that wait
        // in its age.
        const bool is_restored_ticket =
            last_seat_owner_ && is_same_ticket(current_owner_->origin, last_seat_owner_->origin);
        return send_acquire_result(
            current_owner_->by, {.waited = is_restored_ticket ? 0s : requeues_.get_carried_wait()});
      }
      send_acquire_result(request->by, {.refused = ticket_reason::too_many_requeues});
    }
    start_expiry_timer();
  }

  void send_acquire_result(const player_owner& requester, acquire_player_result result) const {
    result.user = user_;
    result.key = requester.key;
    if (requester.queue) return tell(requester.queue, std::move(result));
    universe_->claims.tell(requester.match, std::move(result));
  }

  actor_context& self_;
  universe_ptr universe_;
  user_id user_;
  bool is_studio_;
  // Heap-allocated to save memory: most players have only `current_owner_`.
  std::unique_ptr<acquire_player> current_owner_;
  std::unique_ptr<acquire_player> pending_request_;
  std::unique_ptr<acquire_player> last_seat_owner_;
  /// Set only if the owner is a stored seat, not a ticket or an uncommitted claim.
  std::optional<time_point> match_formed_at_;
  requeue_counter requeues_;
  std::unique_ptr<lobby_visit> seated_visit_;  ///< The lobby that a seated player was last seen in.
  std::unique_ptr<pending_return> pending_return_;
  time_point history_expiry_;  ///< Of `requeues_` and `pending_return_`.
};

}  // namespace

player_actor spawn_player(universe_ptr universe, user_id user, registry_entry entry,
                          bool is_studio) {
  runtime& runtime = universe->actor_runtime;
  return spawn<player>(runtime, std::move(entry), std::move(universe), user, is_studio);
}

}  // namespace muster
