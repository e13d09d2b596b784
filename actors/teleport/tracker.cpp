#include <muster/actors/teleport/tracker.hpp>

#include <algorithm>
#include <list>
#include <map>
#include <tuple>

#include <muster/actors/runtime/actor.hpp>
#include <muster/actors/teleport/attempt.hpp>
#include <muster/actors/teleport/retry_policy.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster {
namespace {

send_answer to_send_answer(const send_begun& response) {
  if (!response.sent.empty())
    return response.skipped.empty() ? send_answer::sent : send_answer::sent_some;
  if (!response.late.empty()) return send_answer::teleport_timed_out;
  return response.skipped.empty() ? send_answer::no_players : send_answer::teleport_pending;
}

class tracker {
 public:
  using interface = tracker_actor;

  tracker(actor_context& self, std::shared_ptr<const teleport_settings> settings, hub_actor hub,
          send_listener listener)
      : self_(self),
        settings_(std::move(settings)),
        hub_(std::move(hub)),
        listener_(std::move(listener)) {
    tell(hub_, attach_tracker{get_handle()});
    self_.watch(hub_);
  }

  void on(send_players message) {
    auto params = std::make_shared<const teleport_params>(std::move(message.order));
    if (!hub_) return send_reply(*params, {.answer = send_answer::destroyed});
    pending_sends_.push_back({params, ++send_count_});
    tell(hub_, begin_send{get_handle(), std::move(params), std::move(message.players)});
  }

  void on(const cancel_send& message) {
    attempts_.erase(message.player);
    if (!pending_sends_.empty()) last_canceled_sends_[message.player] = send_count_;
    tell(hub_, release_teleport{get_handle(), message.player});
  }

  void on(const stop_retries& message) {
    if (!pending_sends_.empty()) last_stopped_sends_[message.player] = send_count_;
    const auto it = attempts_.find(message.player);
    if (it == attempts_.end()) return;
    it->second.state.stop_retries();
    advance_attempt(it, self_.now());
  }

  void on(const destroy_tracker&) {
    self_.unwatch(hub_.address());
    tell(std::exchange(hub_, nullptr), detach_tracker{get_handle()});
    attempts_.clear();
  }

  void on(send_begun response) {
    check_invariant(!pending_sends_.empty(), "a `begin_send` awaits this response");
    const pending_send send = std::move(pending_sends_.front());
    pending_sends_.pop_front();
    const teleport_params& params = *send.params;

    send_answered reply{
        .answer = to_send_answer(response), .players = response.late, .skipped = response.skipped};
    for (const auto& accepted : response.sent) reply.players.push_back(accepted.player);
    send_reply(params, std::move(reply));
    if (!hub_) return;

    for (const player_ref& player : response.late) {
      if (send.is_listed(last_canceled_sends_, player)) continue;
      tell(listener_, teleport_failed{params.tracker, params.send, player,
                                      failure_reason::teleport_timed_out});
    }
    for (auto& accepted : response.sent) {
      if (send.is_listed(last_canceled_sends_, accepted.player)) continue;
      attempt state{get_retry_policy(params.policy, *settings_), params.deadline, accepted.calls};
      if (send.is_listed(last_stopped_sends_, accepted.player)) state.stop_retries();
      if (accepted.failure) state.record_failure(std::move(*accepted.failure), self_.now());
      self_.set_timer(std::max(state.get_next_deadline(), self_.now()));
      attempts_.insert_or_assign(accepted.player, attempt_entry{send.params, std::move(state)});
    }
    if (!pending_sends_.empty()) return;
    last_canceled_sends_.clear();
    last_stopped_sends_.clear();
  }

  void on(const calls_failed& report) {
    const time_point now = self_.now();
    for (const auto& [player, failure] : report.entries) {
      const auto it = attempts_.find(player);
      if (it == attempts_.end()) continue;
      it->second.state.record_failure(failure, now);
      advance_attempt(it, now);
    }
    send_retries();
  }

  void on(still_teleporting status) {
    const auto it = attempts_.find(status.player);
    if (it != attempts_.end()) it->second.state.record_still_teleporting(std::move(status.message));
  }

  void on(const player_left& event) { attempts_.erase(event.player); }

  void on_time() {
    const time_point now = self_.now();
    for (auto it = attempts_.begin(); it != attempts_.end();) advance_attempt(it++, now);
    send_retries();
  }

  /// The hub terminated, so from now on the tracker behaves as if it were destroyed.
  void on_down(const caf::actor_addr&) {
    hub_ = nullptr;
    attempts_.clear();
    for (const pending_send& send : std::exchange(pending_sends_, {})) {
      send_reply(*send.params, {.answer = send_answer::destroyed});
    }
  }

 private:
  /// For each player, the number of the last send that a request applies to.
  using send_number_map = std::map<player_ref, std::uint64_t>;

  struct pending_send {
    std::shared_ptr<const teleport_params> params;
    std::uint64_t number = 0;

    [[nodiscard]] bool is_listed(const send_number_map& last_sends,
                                 const player_ref& player) const {
      const auto it = last_sends.find(player);
      return it != last_sends.end() && number <= it->second;
    }
  };

  struct attempt_entry {
    std::shared_ptr<const teleport_params> params;
    attempt state;
  };
  using attempt_map = std::map<player_ref, attempt_entry>;

  tracker_actor get_handle() const { return self_.handle<tracker_actor>(); }

  void send_reply(const teleport_params& params, send_answered reply) const {
    reply.tracker = params.tracker;
    reply.send = params.send;
    tell(listener_, std::move(reply));
  }

  void advance_attempt(attempt_map::iterator entry, time_point now) {
    const player_ref player = entry->first;
    auto& [params, state] = entry->second;
    switch (state.advance_to(now)) {
      case attempt::action::wait:
        break;
      case attempt::action::retry:
        add_retry(player, entry->second);
        break;
      case attempt::action::report_stuck:
        tell(listener_, teleport_stuck{params->tracker, params->send, player,
                                       state.get_last_result(), state.get_last_message()});
        break;
      case attempt::action::report_failure:
        // Release the player before reporting, so that the listener can start a new teleport.
        tell(hub_, release_teleport{get_handle(), player});
        tell(listener_,
             teleport_failed{params->tracker, params->send, player, state.get_failure_reason(),
                             state.get_last_result(), state.get_last_message()});
        attempts_.erase(entry);
        return;
    }
    self_.set_timer(state.get_next_deadline());
  }

  /// Batches retries with the same send id, call count and target into one call, so that a party
  /// stays together.
  void add_retry(const player_ref& player, const attempt_entry& entry) {
    const attempt& state = entry.state;
    retry_call& call =
        retry_batches_[{entry.params->send, state.get_call_count(), state.get_retry_target()}];
    if (!call.order)
      call = {get_handle(), entry.params, {}, state.get_retry_target(), state.get_call_count()};
    call.players.push_back(player);
  }

  void send_retries() {
    for (auto& [retry_key, call] : retry_batches_) tell(hub_, std::move(call));
    retry_batches_.clear();
  }

  actor_context& self_;
  std::shared_ptr<const teleport_settings> settings_;
  hub_actor hub_;  ///< Null once the tracker is destroyed.
  send_listener listener_;
  std::list<pending_send> pending_sends_;  ///< The hub replies in request order.
  std::uint64_t send_count_ = 0;
  send_number_map last_canceled_sends_;  ///< Cancels that came before the hub replied.
  send_number_map last_stopped_sends_;   ///< Likewise, for `stop_retries`.
  attempt_map attempts_;
  std::map<std::tuple<send_id, int, teleport_target>, retry_call> retry_batches_;
};

}  // namespace

tracker_actor spawn_tracker(runtime& runtime, std::shared_ptr<const teleport_settings> settings,
                            hub_actor hub, send_listener listener) {
  return spawn<tracker>(runtime, {}, std::move(settings), std::move(hub), std::move(listener));
}

}  // namespace muster
