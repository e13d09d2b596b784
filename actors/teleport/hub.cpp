#include <muster/actors/teleport/hub.hpp>

#include <algorithm>
#include <map>
#include <set>

#include <boost/container/flat_set.hpp>
#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/actors/runtime/actor.hpp>
#include <muster/actors/teleport/player_call.hpp>
#include <muster/messages/limits.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster {
namespace {

using small_user_set = boost::container::small_flat_set<user_id, 8>;

class hub {
 public:
  using interface = hub_actor;

  hub(actor_context& self, engine_actor engine) : self_(self), engine_(std::move(engine)) {}

  void on(const player_joined& event) { present_players_[event.player.user] = event.player.visit; }

  void on(const player_left& event) {
    if (!is_present(event.player)) return;
    present_players_.erase(event.player.user);
    const auto it = pending_.find(event.player.user);
    if (it == pending_.end()) return;
    tell(it->second.tracker, event);
    release_pending_player(it);
  }

  void on(const call_returned& event) { apply_call_event(take_call_players(event.token), event); }
  void on(const call_threw& event) { apply_call_event(take_call_players(event.token), event); }

  void on(const call_refused& event) {
    small_user_set users;
    for (const player_ref& player : event.players) {
      if (!is_awaiting_outcome(player, event.token)) continue;
      users.insert(player.user);
      unreturned_calls_.erase({event.token, player.user});
    }
    apply_call_event({users.begin(), users.end()}, event);
  }

  void on(const teleport_init_failed& event) {
    if (!is_awaiting_outcome(event.player, event.token)) return;
    pending_teleport& pending = pending_.at(event.player.user);
    if (pending.call.get_place() != event.place) return;
    if (event.result == teleport_result::is_teleporting) {
      still_teleporting status{event.player, event.message};
      if (pending.adopted) {
        pending.adopted->buffered_status = std::move(status);
      } else {
        tell(pending.tracker, std::move(status));
      }
    }
    apply_call_event({event.player.user}, event);
  }

  void on(const attach_tracker& message) {
    trackers_.insert(message.tracker.id());
    self_.watch(message.tracker);
  }

  void on(const detach_tracker& message) { on_down(message.tracker.address()); }

  void on(const begin_send& message) {
    const bool is_past_deadline = self_.now() >= message.order->deadline;
    send_begun response;
    std::vector<player_ref> players_to_send;
    std::vector<still_teleporting> buffered_statuses;
    small_user_set seen_users;
    for (const player_ref& player : message.players) {
      if (!is_present(player) || !seen_users.insert(player.user).second) continue;
      const auto it = pending_.find(player.user);
      if (it == pending_.end()) {
        (is_past_deadline ? response.late : players_to_send).push_back(player);
      } else if (pending_teleport& pending = it->second; pending.is_resumed_by(message)) {
        if (pending.adopted->buffered_status)
          buffered_statuses.push_back(std::move(*pending.adopted->buffered_status));
        pending.adopted.reset();
        response.sent.push_back(
            {player, pending.call.get_call_number(), pending.call.get_failure()});
      } else {
        response.skipped.push_back(player);
      }
    }
    call_engine(message.tracker, {.order = *message.order}, players_to_send);
    for (const player_ref& player : players_to_send) response.sent.push_back({.player = player});
    tell(message.tracker, std::move(response));
    for (still_teleporting& status : buffered_statuses) tell(message.tracker, std::move(status));
  }

  void on(retry_call message) {
    std::erase_if(message.players, [&](const player_ref& player) {
      const auto it = find_owned_player(message.tracker, player);
      return it == pending_.end() || !it->second.call.get_failure();
    });
    teleport_call call{.order = *message.order, .number = message.number};
    call.order.options.server = std::move(message.server);
    call_engine(message.tracker, call, message.players);
  }

  void on(const release_teleport& message) {
    const auto it = find_owned_player(message.tracker, message.player);
    if (it != pending_.end()) detach_from_tracker(it);
  }

  void on(const adopt_call& message) {
    for (const player_ref& player : message.call.players) {
      if (!is_present(player) || pending_.contains(player.user)) continue;
      add_pending_player(player, message.call, message.tracker).adopted =
          std::make_unique<adopted_call>(adopted_call{message.call.order.send});
    }
  }

  void on(get_pending_players request) {
    std::erase_if(request.players, [&](user_id user) { return !pending_.contains(user); });
    tell(request.requester,
         pending_players_result{std::move(request.ticket), std::move(request.players)});
  }

  void on_down(const caf::actor_addr& tracker) {
    if (trackers_.erase(tracker.id()) == 0) return;
    for (auto it = pending_.begin(); it != pending_.end();) {
      const auto entry = it++;
      if (entry->second.tracker == tracker) detach_from_tracker(entry);
    }
    finish_if_done();
  }

 private:
  /// A call restored from a previous link, until its tracker resumes it.
  struct adopted_call {
    send_id send;
    std::optional<still_teleporting> buffered_status;
  };

  struct pending_teleport {
    player_call call;
    tracker_actor tracker;  ///< Null after the tracker has released the player.
    std::unique_ptr<adopted_call> adopted;

    [[nodiscard]] bool is_resumed_by(const begin_send& request) const {
      return adopted && tracker == request.tracker && adopted->send == request.order->send;
    }
  };
  using pending_teleport_map = std::map<user_id, pending_teleport>;

  bool is_present(const player_ref& player) const {
    const auto it = present_players_.find(player.user);
    return it != present_players_.end() && it->second == player.visit;
  }

  /// Returns false for duplicate events, and for stale events of an earlier call or visit.
  bool is_awaiting_outcome(const player_ref& player, const token_id& token) const {
    const auto it = pending_.find(player.user);
    if (it == pending_.end()) return false;
    const player_call& call = it->second.call;
    return call.get_player() == player && call.get_token() == token && !call.get_failure();
  }

  pending_teleport_map::iterator find_owned_player(const tracker_actor& tracker,
                                                   const player_ref& player) {
    const auto it = pending_.find(player.user);
    const bool is_owned = it != pending_.end() && it->second.tracker == tracker &&
                          it->second.call.get_player() == player;
    return is_owned ? it : pending_.end();
  }

  void call_engine(const tracker_actor& tracker, const teleport_call& call_template,
                   const std::vector<player_ref>& players) {
    for (auto batch_begin = players.begin(); batch_begin != players.end();) {
      const auto batch_end = batch_begin + std::min<std::ptrdiff_t>(players.end() - batch_begin,
                                                                    limits::max_players_per_call);
      teleport_call call = call_template;
      call.players.assign(batch_begin, batch_end);
      call.token.text = self_.host().random_uuid();
      const duration half_remaining_time = (call.order.deadline - self_.now()) / 2;
      call.order.prepare =
          call.number > 1 ? 0s
                          : std::max(std::min(call.order.prepare, half_remaining_time), duration{});
      for (const player_ref& player : call.players) add_pending_player(player, call, tracker);
      self_.send_with_sender(engine_, std::move(call));
      batch_begin = batch_end;
    }
  }

  pending_teleport& add_pending_player(const player_ref& player, const teleport_call& call,
                                       const tracker_actor& tracker) {
    unreturned_calls_.emplace(call.token, player.user);
    return pending_.insert_or_assign(player.user, pending_teleport{{player, call}, tracker})
        .first->second;
  }

  /// Marks the call `token` as returned, and returns its players.
  std::vector<user_id> take_call_players(const token_id& token) {
    std::vector<user_id> users;
    auto entry = unreturned_calls_.lower_bound({token, user_id{INT64_MIN}});
    for (; entry != unreturned_calls_.end() && entry->first == token;
         entry = unreturned_calls_.erase(entry)) {
      users.push_back(entry->second);
    }
    return users;
  }

  template <class Event>
  void apply_call_event(const std::vector<user_id>& users, const Event& event) {
    // All players of a call share one tracker. Reporting them in one message makes it retry them
    // together.
    tracker_actor tracker;
    calls_failed report;
    for (const user_id user : users) {
      const auto it = find_existing(pending_, user);
      pending_teleport& pending = it->second;
      pending.call.record_event(event);
      auto failure = pending.call.get_failure();
      if (!failure) continue;
      if (!pending.tracker) {
        release_pending_player(it);
      } else if (!pending.adopted) {
        tracker = pending.tracker;
        report.entries.push_back({pending.call.get_player(), std::move(*failure)});
      }
    }
    tell(tracker, std::move(report));
  }

  void detach_from_tracker(pending_teleport_map::iterator entry) {
    entry->second.tracker = nullptr;
    if (entry->second.call.get_failure()) release_pending_player(entry);
  }

  void release_pending_player(pending_teleport_map::iterator entry) {
    unreturned_calls_.erase({entry->second.call.get_token(), entry->first});
    pending_.erase(entry);
    finish_if_done();
  }

  void finish_if_done() {
    if (trackers_.empty() && pending_.empty()) self_.finish();
  }

  actor_context& self_;
  engine_actor engine_;
  boost::unordered_flat_map<user_id, visit_id> present_players_;
  pending_teleport_map pending_;
  std::set<std::pair<token_id, user_id>> unreturned_calls_;  ///< Call token and player.
  std::set<caf::actor_id> trackers_;
};

}  // namespace

hub_actor spawn_hub(runtime& runtime, engine_actor engine) {
  return spawn<hub>(runtime, {}, std::move(engine));
}

}  // namespace muster
