#include <muster/actors/testing/scripted_engine.hpp>

#include <stdexcept>

namespace muster::testing {

teleport_init_failed make_failure_event(const teleport_call& call, const player_ref& player,
                                        teleport_result result) {
  return {.player = player,
          .token = call.token,
          .place = call.order.place,
          .result = result,
          .message = "scripted failure",
          .server = call.order.options.server};
}

scripted_engine::~scripted_engine() {
  for (const timer_id& timer : late_failure_timers_) get_runtime().cancel(timer);
}

void scripted_engine::connect_hub(hub_actor hub) {
  set_event_sink([hub = std::move(hub)](event reported_event) {
    std::visit(
        [&]<class Event>(Event& payload) {
          if constexpr (accepts_message<hub_actor, Event>) {
            tell(hub, std::move(payload));
          } else {
            throw std::invalid_argument{
                "a hub accepts only player events and teleport call events"};
          }
        },
        reported_event);
  });
}

void scripted_engine::script(std::vector<scripted_response> responses) {
  if (responses.empty()) throw std::invalid_argument{"script: `responses` must not be empty"};
  script_ = std::move(responses);
}

const std::vector<teleport_call>& scripted_engine::calls() {
  get_runtime().run_until_idle();
  return calls_;
}

std::vector<duration> scripted_engine::get_call_times() {
  get_runtime().run_until_idle();
  std::vector<duration> times;
  times.reserve(call_times_.size());
  for (const time_point call_time : call_times_) times.push_back(call_time - call_times_.front());
  return times;
}

void scripted_engine::join(const std::vector<player_ref>& players, duration age) {
  for (const player_ref& player : players) report(player_joined{player, age});
}

void scripted_engine::leave(const std::vector<player_ref>& players) {
  for (const player_ref& player : players) report(player_left{player});
}

void scripted_engine::fail(const teleport_call& call, const player_ref& player,
                           teleport_result result) {
  report(make_failure_event(call, player, result));
}

void scripted_engine::on_receipt(std::any& message) {
  const auto* call = std::any_cast<teleport_call>(&message);
  if (call == nullptr) return;
  calls_.push_back(*call);
  call_times_.push_back(get_runtime().now());
  std::visit([&](const auto& response) { apply_response(*call, response); }, script_.front());
  if (script_.size() > 1) script_.erase(script_.begin());
}

void scripted_engine::apply_response(const teleport_call& call, const throws& response) {
  report(call_threw{call.token, response.message});
}

void scripted_engine::apply_response(const teleport_call& call, fails_early response) {
  fail_all_players(call, response.result);
  finish(call);
}

void scripted_engine::apply_response(const teleport_call& call, fails_late response) {
  finish(call);
  late_failure_timers_.push_back(
      get_runtime().schedule(get_runtime().now() + response.after,
                             [this, call, response] { fail_all_players(call, response.result); }));
}

void scripted_engine::fail_all_players(const teleport_call& call, teleport_result result) {
  for (const player_ref& player : call.players) fail(call, player, result);
}

}  // namespace muster::testing
