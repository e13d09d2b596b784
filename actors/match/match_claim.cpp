#include <muster/actors/match/match_claim.hpp>

#include <algorithm>

#include <muster/messages/support/invariant.hpp>

namespace muster {
namespace {

class match_claim {
 public:
  using interface = match_claim_actor;

  match_claim(actor_context& self, universe_ptr universe)
      : self_(self), universe_(std::move(universe)) {}

  void on(match_formed message) {
    pending_ = std::make_unique<pending_claim>(std::move(message.record), std::move(message.queue));
    pending_->arrivals = message.arrivals;
    pending_->arrival_timeout = message.arrival_timeout;
    for (session_actor& source : message.sources) add_source(std::move(source));
    reserve_server();
  }

  void on(join_match_request request) {
    if (committed_) return forward_join(std::move(request));
    if (!pending_ && !request.proposal) return reject_join(request, ticket_reason::no_seat);
    const bool is_first_request = !pending_;
    if (is_first_request && request.proposal->kind == match_kind::external &&
        !universe_->has_match_capacity())
      return reject_join(request, ticket_reason::universe_full);
    if (is_first_request)
      pending_ = std::make_unique<pending_claim>(std::move(*request.proposal), queue_actor{});
    add_source(request.session);
    pending_->join_requests.push_back(std::move(request));
    if (!is_first_request) return;
    pending_->match_quota = universe_->claimed_matches.acquire();
    acquire_players();
  }

  void on(const acquire_player_result& result) {
    if (!pending_ || pending_->step != claim_step::acquiring_players) return;
    if (result.refused) mark_seat_released(result.user);
    // A seat that was freed while its player was being acquired gets no further `seat_freed`, so
    // release the player here.
    if (const seat* player_seat = find_user_seat(result.user);
        !result.refused && player_seat != nullptr && player_seat->lost)
      get_player_registry().tell(result.user, release_player{make_player_owner()});
    if (--pending_->pending_acquire_count == 0) reserve_server();
  }

  void on(const free_seat& request) {
    if (committed_) return universe_->destinations.tell(committed_->reservation_id, request);
    if (pending_ && pending_->step == claim_step::writing)
      return pending_->deferred_free_requests.push_back(request);
    // Nothing is stored yet, so the player is released immediately.
    if (pending_) mark_seat_released(request.user);
    universe_->get_players(request.is_studio).tell(request.user, seat_freed{request.match});
  }

  void on(assign_backfill request) const {
    if (committed_)
      return universe_->destinations.tell(committed_->reservation_id, std::move(request));
    tell(request.queue, claim_completed{request.match, claim_result::stale_backfill});
  }

  void on(const find_seat& request) const {
    if (committed_) return universe_->destinations.tell(committed_->reservation_id, request);
    tell(request.session, notify{running_match{request.player}});
  }

  void on(const player_sighted& sighting) const {
    if (committed_) universe_->destinations.tell(committed_->reservation_id, sighting);
  }

  /// The first reservation received wins, even if it is a late response to an earlier
  /// `reserve_call`.
  void on(server_reserved event) {
    if (!pending_ || pending_->step != claim_step::reserving) return;
    pending_->record.reservation = std::move(event.reservation);
    begin_write();
  }

  void on(const reserve_failed& event) {
    if (!pending_ || pending_->step != claim_step::reserving) return;
    if (pending_->is_reserve_call_pending && event.number == pending_->attempt_count)
      handle_reserve_failure();
  }

  void on(const match_written& result) {
    check_invariant(pending_ && submitted_record_, "a write is in flight");
    if (result.stored) return publish_claim();
    // A queue's tickets return to that queue. Other claims have no queue, so they retry the write.
    if (pending_->queue || !schedule_retry()) fail_claim(claim_result::not_written);
  }

  void on(const match_stored& message) {
    const match_record& record = *message.record;
    // The clock may have jumped forward since the match was stored, so a restored match accepts
    // join requests for at least one lease.
    const time_point entry_deadline =
        std::max(record.claimed + get_handoff_settings().entry_window,
                 self_.now() + (message.restored ? universe_->settings.link.lease : 0s));
    committed_ = {record.reservation.id,
                  record.kind == match_kind::external ? entry_deadline : never,
                  universe_->claimed_matches.acquire()};
  }

  void on(const match_deleted&) { committed_.reset(); }

  void on_time() {
    if (!pending_ || pending_->timer_deadline == never) return;
    if (self_.now() < pending_->timer_deadline) return self_.set_timer(pending_->timer_deadline);
    if (pending_->step == claim_step::writing) return send_write();
    if (pending_->is_reserve_call_pending) return handle_reserve_failure();
    send_reserve_call();
  }

  /// After an exception, a claim that is committed or has a write in flight is kept. Any other
  /// claim fails, and its players retry.
  void recover() {
    if (pending_ && !(submitted_record_ && pending_->timer_deadline == never))
      fail_claim(claim_result::not_written);
  }

  [[nodiscard]] bool idle() const { return !pending_ && !committed_; }

 private:
  enum class claim_step { acquiring_players, reserving, writing };

  /// A claim that is not committed yet.
  struct pending_claim {
    pending_claim(match_record proposal, queue_actor source_queue)
        : record(std::move(proposal)), queue(std::move(source_queue)) {}

    match_record record;
    queue_actor queue;  ///< Null unless a queue formed the match.
    match_claim::claim_step step = claim_step::acquiring_players;
    /// Sessions whose servers can be asked to reserve a server.
    std::vector<session_actor> sources;
    std::vector<join_match_request> join_requests;
    /// Received while the write's outcome was unknown.
    std::vector<free_seat> deferred_free_requests;
    std::size_t pending_acquire_count = 0;
    int attempt_count = 0;  ///< Attempts of the current step.
    bool is_reserve_call_pending = false;
    time_point timer_deadline = never;
    usage_counter::guard match_quota;
    std::optional<arrival_estimate> arrivals;
    duration arrival_timeout{};  ///< Zero: the universe's default.
  };

  struct committed_claim {
    reserved_id reservation_id;
    time_point entry_deadline;
    usage_counter::guard match_quota;
  };

  const handoff_settings& get_handoff_settings() const { return universe_->settings.handoff; }
  const sharded_registry<user_id, player_actor>& get_player_registry() const {
    return universe_->get_players(pending_->record.is_studio());
  }
  player_owner make_player_owner() const { return {.match = pending_->record.id}; }

  void add_source(session_actor source) {
    auto& sources = pending_->sources;
    const bool has_capacity = sources.size() <= get_handoff_settings().reserve_waits.size();
    if (has_capacity &&
        !std::ranges::contains(sources, source.address(), &session_actor::address)) {
      sources.push_back(std::move(source));
    }
  }

  /// Acquires the players of an external match. Any tickets or seats that they hold must end first.
  void acquire_players() {
    for (const seat& player_seat : pending_->record.seats) {
      if (player_seat.lost) continue;
      ++pending_->pending_acquire_count;
      get_player_registry().tell(player_seat.user, acquire_player{make_player_owner()});
    }
    if (pending_->pending_acquire_count == 0) reserve_server();
  }

  seat* find_user_seat(user_id user) {
    auto& seats = pending_->record.seats;
    const auto it = std::ranges::find(seats, user, &seat::user);
    return it == seats.end() ? nullptr : &*it;
  }

  void mark_seat_released(user_id user) {
    if (seat* player_seat = find_user_seat(user)) player_seat->lost = absence_reason::moved_on;
  }

  void reserve_server() {
    if (get_handoff_settings().access_codes) {
      pending_->step = claim_step::reserving;
      return send_reserve_call();
    }
    pending_->record.reservation.id.text = self_.host().random_uuid();
    begin_write();
  }

  void send_reserve_call() {
    check_invariant(!pending_->sources.empty(), "the claim has a source session");
    const auto& source = pending_->sources[pending_->attempt_count++ % pending_->sources.size()];
    tell(source,
         reserve_call{pending_->record.id, pending_->record.place, pending_->attempt_count});
    pending_->is_reserve_call_pending = true;
    set_step_timer(get_handoff_settings().reserve_timeout);
  }

  void handle_reserve_failure() {
    pending_->is_reserve_call_pending = false;
    if (std::cmp_less(pending_->attempt_count, pending_->sources.size()))
      return send_reserve_call();
    if (!schedule_retry()) fail_claim(claim_result::not_reserved);
  }

  bool schedule_retry() {
    const auto& retry_delays = get_handoff_settings().reserve_waits;
    if (std::cmp_greater(pending_->attempt_count, retry_delays.size())) return false;
    set_step_timer(retry_delays[pending_->attempt_count - 1]);
    return true;
  }

  void set_step_timer(duration delay) {
    pending_->timer_deadline = self_.now() + delay;
    self_.set_timer(pending_->timer_deadline);
  }

  void begin_write() {
    pending_->step = claim_step::writing;
    pending_->attempt_count = 0;
    match_record& record = pending_->record;
    record.revision = 1;
    record.claimed = self_.now();
    if (record.kind == match_kind::queued) {
      const duration timeout = pending_->arrival_timeout;
      record.arrival_deadline =
          record.claimed + (timeout > 0s ? timeout : get_handoff_settings().arrival_deadline);
    }
    submitted_record_ = std::make_shared<const match_record>(record);
    send_write();
  }

  void send_write() {
    ++pending_->attempt_count;
    pending_->timer_deadline = never;
    tell(universe_->store, write_match{self_.handle<match_writer>(), universe_->settings.id,
                                       universe_->load_generation, submitted_record_});
  }

  void publish_claim() {
    const auto claim = std::move(pending_);
    const match_stored message{.record = std::move(submitted_record_), .arrivals = claim->arrivals};
    on(message);
    publish_match(*universe_, message);
    tell(claim->queue, claim_completed{claim->record.id, claim_result::claimed});
    for (const free_seat& free_request : claim->deferred_free_requests) on(free_request);
    for (join_match_request& request : claim->join_requests) forward_join(std::move(request));
  }

  void fail_claim(claim_result result) {
    if (pending_->queue) {
      tell(pending_->queue, claim_completed{pending_->record.id, result});
    } else {
      for (const seat& player_seat : pending_->record.seats) {
        get_player_registry().tell(player_seat.user, release_player{make_player_owner()});
      }
    }
    for (const join_match_request& request : pending_->join_requests)
      reject_join(request, ticket_reason::claim_failed);
    pending_.reset();
    submitted_record_.reset();
  }

  void forward_join(join_match_request request) const {
    if (!request.rejoin && self_.now() > committed_->entry_deadline) {
      return reject_join(request, ticket_reason::handoff_expired);
    }
    request.proposal.reset();
    universe_->destinations.tell(committed_->reservation_id, std::move(request));
  }

  static void reject_join(const join_match_request& request, ticket_reason reason) {
    tell(request.session,
         join_match_response{.match = request.match, .ticket = request.ticket, .refused = reason});
  }

  actor_context& self_;
  universe_ptr universe_;
  std::unique_ptr<pending_claim> pending_;
  std::shared_ptr<const match_record> submitted_record_;  ///< The record sent to the store.
  std::optional<committed_claim> committed_;
};

}  // namespace

match_claim_actor spawn_match_claim(universe_ptr universe, registry_entry entry) {
  runtime& runtime = universe->actor_runtime;
  return spawn<match_claim>(runtime, std::move(entry), std::move(universe));
}

void publish_match(const universe& universe, const match_stored& message) {
  const match_record& record = *message.record;
  universe.destinations.tell(record.reservation.id, message);
  for (const seat& player_seat : record.seats) {
    if (record.is_live(player_seat))
      universe.get_players(record.is_studio())
          .tell(player_seat.user, make_seat_assigned(record, player_seat));
  }
}

seat_assigned make_seat_assigned(const match_record& record, const seat& player_seat) {
  seat_assigned assignment{.match = record.id, .formed = record.formed};
  if (record.kind == match_kind::queued) {
    assignment.origin = {
        .server = player_seat.source, .ticket = player_seat.ticket, .joined = player_seat.joined};
  }
  return assignment;
}

}  // namespace muster
