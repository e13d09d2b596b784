#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include <muster/actors/testing/probe.hpp>
#include <muster/messages/interfaces.hpp>

namespace muster::testing {

// The scripted responses to one teleport call. A failure applies to all players of the call.

/// The call returns. The players stay until the test calls `leave`.
struct returns {};

/// The call throws `message`.
struct throws {
  std::string message = "scripted throw";
};

/// The engine reports nothing. The test may respond with `finish`, `fail` or `report`.
struct hangs {};

/// The failure event arrives before the call returns.
struct fails_early {
  teleport_result result = teleport_result::failure;
};

/// The call returns, and the failure event arrives `after` that.
struct fails_late {
  teleport_result result = teleport_result::failure;
  duration after{};
};

using scripted_response = std::variant<returns, throws, hangs, fails_early, fails_late>;

/// A fake engine that responds to teleport calls from a script, and queues all commands in its
/// inbox.
class scripted_engine : public probe<engine_actor> {
 public:
  explicit scripted_engine(simulated_runtime& test_runtime) : probe(test_runtime) {}
  ~scripted_engine() override;

  /// Sends all later events to `hub`.
  void connect_hub(hub_actor hub);

  /// Sets the responses to later calls, in order. The last one repeats. The default is `returns`.
  void script(std::vector<scripted_response> responses);

  /// Returns every teleport call so far, including those already taken from the inbox.
  const std::vector<teleport_call>& calls();
  /// Returns the time of each call, relative to the first call.
  std::vector<duration> get_call_times();

  // Functions that report events manually.

  void report(event reported_event) { event_sink_(std::move(reported_event)); }
  void join(const std::vector<player_ref>& players, duration age = {});
  void leave(const std::vector<player_ref>& players);
  /// Reports that `call` returned.
  void finish(const teleport_call& call) { report(call_returned{call.token}); }
  /// Reports that `call` failed for `player`.
  void fail(const teleport_call& call, const player_ref& player,
            teleport_result result = teleport_result::failure);

 protected:
  void set_event_sink(std::function<void(event)> sink) { event_sink_ = std::move(sink); }
  void on_receipt(std::any& message) override;

 private:
  void apply_response(const teleport_call& call, returns) { finish(call); }
  void apply_response(const teleport_call& call, const throws& response);
  static void apply_response(const teleport_call&, hangs) {}
  void apply_response(const teleport_call& call, fails_early response);
  void apply_response(const teleport_call& call, fails_late response);
  void fail_all_players(const teleport_call& call, teleport_result result);

  std::function<void(event)> event_sink_ = [](const event&) {};
  std::vector<scripted_response> script_{returns{}};
  std::vector<teleport_call> calls_;
  std::vector<time_point> call_times_;
  std::vector<timer_id> late_failure_timers_;
};

/// Returns the event that Roblox fires when `call` fails for `player`.
teleport_init_failed make_failure_event(const teleport_call& call, const player_ref& player,
                                        teleport_result result = teleport_result::failure);

}  // namespace muster::testing
