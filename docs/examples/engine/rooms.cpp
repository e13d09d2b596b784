// Muster on a platform other than Roblox: each server is a room, and a teleport moves a player to
// another room. Two players join a lobby, and the program exits when their match starts.

#include <format>
#include <latch>
#include <map>
#include <memory>
#include <print>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <variant>

#include <muster/actors/backend.hpp>
#include <muster/actors/runtime/actor.hpp>
#include <muster/actors/runtime/event_loop.hpp>
#include <muster/actors/session/server_session.hpp>
#include <muster/actors/testing/memory_storage.hpp>

namespace rooms {

using namespace muster;

/// Marks this namespace's types as in-process messages that need no serialization. Never defined.
template <class T>
void stays_in_process(const T*);

struct enter_room {
  player_ref player;
};

/// The engine of one server. It executes its session's commands and reports events.
class room {
 public:
  using interface = actor_of<teleport_call, reserve_call, kick_player, notify, enter_room>;

  room(actor_context& context, universe_ptr room_universe, server_info info,
       std::latch& match_start_latch)
      : context_(context),
        universe_(std::move(room_universe)),
        info_(std::move(info)),
        match_start_latch_(match_start_latch) {
    session_ =
        owned{spawn_session(universe_, context_.handle<interface>(), info_, {}, get_server_time())};
  }

  void on(const enter_room& message) {
    log_action(message.player, "enters");
    report_event(player_joined{message.player});
    if (info_.hosts_matches) return;
    report_event(search_request{
        .ticket = {format_player(message.player)}, .queue = "duel", .players = {{message.player}}});
  }

  void on(const teleport_call& call) {
    // The first call always fails here, to show that Muster retries and the engine does not.
    if (call.number == 1) {
      for (const player_ref& player : call.players) log_action(player, "fails to teleport");
      return report_event(call_threw{call.token, "simulated teleport failure"});
    }
    report_event(call_returned{call.token});
    for (const player_ref& player : call.players) {
      report_event(player_left{player});
      tell(get_or_spawn_room(call.order), enter_room{player});
    }
  }

  void on(const reserve_call& call) {
    report_event(reserve_failed{call.match, call.number, "rooms have no access codes"});
  }

  void on(const kick_player& kick) { report_event(player_left{kick.player}); }

  void on(const notify& message) {
    const auto* start_notification = std::get_if<match_started>(&message.what);
    if (start_notification == nullptr) return;
    std::println("{}: the match starts with {}", std::string_view{info_.id.text},
                 start_notification->present.size());
    match_start_latch_.count_down();
  }

 private:
  /// Muster chooses the reserved id. The room that registers with that id hosts the match.
  const interface& get_or_spawn_room(const teleport_params& params) {
    const std::string& server_key = params.options.server.value;
    if (!match_rooms_.contains(server_key)) {
      const server_info info{.id = {"room " + std::to_string(match_rooms_.size() + 1)},
                             .place = params.place,
                             .private_server = server_key,
                             .hosts_matches = true};
      match_rooms_[server_key] =
          owned{spawn<room>(context_.host(), {}, universe_, info, match_start_latch_)};
    }
    return *match_rooms_[server_key];
  }

  void report_event(event room_event) const {
    tell(*session_, server_events{{std::move(room_event)}, context_.now(), get_server_time()});
  }

  /// A server may use any monotonic clock. A room uses the backend's.
  server_time get_server_time() const { return server_time{context_.now().time_since_epoch()}; }

  static std::string format_player(const player_ref& player) {
    return std::format("player {}", std::to_underlying(player.user));
  }

  void log_action(const player_ref& player, const char* action) const {
    std::println("{}: {} {}", std::string_view{info_.id.text}, format_player(player), action);
  }

  actor_context& context_;
  universe_ptr universe_;
  server_info info_;
  std::latch& match_start_latch_;
  owned<session_actor> session_;
  std::map<std::string, owned<interface>> match_rooms_;
};

}  // namespace rooms

int main() {
  using namespace muster;

  const team_rule solo_team{.min = 1, .max = 1};
  const universe_settings settings{
      .id = {"rooms"},
      .queues = {{.name = "duel", .place = place_id{2}, .teams = {solo_team, solo_team}}}};

  std::latch match_start_latch{1};
  event_loop loop;
  const backend muster_backend{loop, std::make_shared<testing::memory_storage>(), {settings}};
  while (!muster_backend.ready()) std::this_thread::sleep_for(1ms);

  const server_info info{.id = {"lobby"}, .place = place_id{1}};
  const owned lobby{
      spawn<rooms::room>(loop, {}, muster_backend.game(settings.id), info, match_start_latch)};
  tell(*lobby, rooms::enter_room{{user_id{1}}});
  tell(*lobby, rooms::enter_room{{user_id{2}}});
  match_start_latch.wait();
}
