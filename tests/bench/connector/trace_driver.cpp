// Runs the simulated connector for differential.test.js. Reads one trace step per line of standard
// input, and writes one line with what the connector did. trace_generator.js defines a step.

#include <exception>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <muster/bench/connector/connector.hpp>
#include <muster/messages/wire/link.hpp>

namespace muster::bench {
namespace {

namespace json = boost::json;

duration to_duration(const json::value& milliseconds) {
  return std::chrono::milliseconds{milliseconds.as_int64()};
}

/// The backend's side of the link. It makes no decisions: the trace supplies the commands.
class stub_backend {
 public:
  explicit stub_backend(scheduler& task_scheduler) : scheduler_(task_scheduler) {}

  void handle_request(const link_request& request, const reply_handler& on_reply) {
    if (!is_available_) return on_reply(std::nullopt);
    std::visit([&](const auto& payload) { serve_request(payload, on_reply); }, request);
  }

  void set_state(bool is_available, bool is_link_lost) {
    is_available_ = is_available;
    if (is_link_lost) session_ = {};
    if (!is_available) complete_poll(std::nullopt);
    if (is_link_lost) complete_poll(link_error::unknown_link);
  }

  void send_commands(const std::vector<command>& commands) {
    if (commands.empty()) return;
    batch_.commands.append_range(commands);
    complete_poll(batch_);
  }

  /// Returns the accepted openings and reports since the last call.
  json::array take_requests() { return std::exchange(requests_, {}); }

 private:
  void serve_request(const open_link& request, const reply_handler& on_reply) {
    complete_poll(link_error::unknown_link);
    requests_.emplace_back(wire::encode_request(request));
    session_ = {request.link.text};
    batch_ = {request.link};
    on_reply(link_opened{.session = session_, .features = request.server.features});
  }

  void serve_request(const report_events& report, const reply_handler& on_reply) {
    if (report.session != session_) return on_reply(link_error::unknown_link);
    requests_.emplace_back(wire::encode_request(report));
    on_reply(events_applied{report.first + report.events.size() - 1});
  }

  void serve_request(const poll_commands& poll, const reply_handler& on_reply) {
    if (poll.session != session_) return on_reply(link_error::unknown_link);
    batch_ = {batch_.link, poll.ack + 1};
    complete_poll(batch_);
    on_poll_reply_ = on_reply;
    scheduler_.schedule_after(poll.wait, poll_scope_, [this] { complete_poll(batch_); });
  }

  void complete_poll(std::optional<link_reply> reply) {
    poll_scope_.cancel_tasks();
    if (on_poll_reply_) std::exchange(on_poll_reply_, nullptr)(std::move(reply));
  }

  scheduler& scheduler_;
  task_scope poll_scope_;
  bool is_available_ = true;
  session_id session_;
  command_batch batch_;
  reply_handler on_poll_reply_;
  json::array requests_;
};

/// One game server, whose engine and game follow the trace.
class trace_host final : public script_host {
 public:
  /// `opening` supplies the server's description and the initial value of its clock.
  explicit trace_host(const open_link& opening)
      : info_(opening.server), start_time_(opening.clock) {
    info_.features = all_link_features;
  }

  json::object run_step(const json::object& step) {
    step_ = step;
    backend_.set_state(step.at("is_available").as_bool(), step.at("is_link_lost").as_bool());
    const json::object report{{"server", "server"},
                              {"session", "session"},
                              {"clock_ms", 0},
                              {"first", 1},
                              {"events", step.at("events")}};
    link_request request =
        wire::decode_request(wire::request_kind::events, json::serialize(report));
    for (event& server_event : std::get<report_events>(request).events)
      connector_.handle_event(std::move(server_event));
    const json::object batch{{"link", "link"}, {"first", 1}, {"commands", step.at("commands")}};
    backend_.send_commands(std::get<command_batch>(
                               wire::decode_reply(wire::request_kind::poll, json::serialize(batch)))
                               .commands);
    scheduler_.run_for(to_duration(step.at("duration_ms")));
    return {{"requests", backend_.take_requests()},
            {"outputs", std::exchange(outputs_, {})},
            {"isClosed", is_closed_}};
  }

  [[nodiscard]] const server_info& get_info() const override { return info_; }
  [[nodiscard]] server_time get_server_time() const override {
    return start_time_ + scheduler_.now().time_since_epoch();
  }
  random_generator& get_rng() override { return rng_; }

  void schedule_after(duration delay, scheduler::task action) override {
    scheduler_.schedule_after(delay, server_scope_, std::move(action));
  }

  void execute_command(const command& server_command) override {
    record_output(wire::encode_reply(command_batch{.commands = {server_command}}), "commands");
    if (const auto* kick = std::get_if<kick_player>(&server_command))
      schedule_after(
          0s, [this, player = kick->player] { connector_.handle_event(player_left{player}); });
  }

  preparation_result prepare_player(player_ref player, const teleport_params& params) override {
    const std::string user = std::to_string(std::to_underlying(player.user));
    outputs_.push_back(json::object{
        {"type", "player_prepared"}, {"user", user}, {"tracker", params.tracker.text.view()}});
    const json::value& preparation = step_.at("preparations").at(user);
    const duration elapsed = to_duration(preparation.at("elapsed_ms"));
    return {elapsed, elapsed < params.prepare && preparation.at("is_vetoed").as_bool()};
  }

  [[nodiscard]] std::string_view get_join_data(player_ref) const override {
    return step_.at("join_data").as_string();
  }
  std::string generate_request_id() override { return std::string{rng_.next_uuid().view()}; }

  void announce_search(const search_request& search) override {
    record_output(wire::encode_request(report_events{.events = {search}}), "events");
  }

  void send_request_async(link_request&& request, duration, reply_handler on_reply) override {
    const reply_handler defer_reply = [this, on_reply](std::optional<link_reply>&& reply) {
      schedule_after(0s, [on_reply, reply] mutable { on_reply(std::move(reply)); });
    };
    backend_.handle_request(request, defer_reply);
  }

  void finish_closing() override {
    is_closed_ = true;
    schedule_after(0s, [this] { server_scope_.cancel_tasks(); });
  }

 private:
  /// Records the only message in the list `list_name` of the JSON object `body`.
  void record_output(const std::string& body, std::string_view list_name) {
    outputs_.push_back(json::parse(body).at(list_name).at(0));
  }

  server_info info_;
  server_time start_time_;
  scheduler scheduler_;
  task_scope server_scope_;
  random_generator rng_{1};
  connector_settings settings_;
  stub_backend backend_{scheduler_};
  json::object step_;
  json::array outputs_;
  bool is_closed_ = false;
  connector connector_{*this, settings_};
};

}  // namespace
}  // namespace muster::bench

int main() try {
  using namespace muster;
  std::unique_ptr<bench::trace_host> host;
  for (std::string line; std::getline(std::cin, line);) {
    const boost::json::object step = boost::json::parse(line).as_object();
    if (const auto* opening = step.if_contains("opening"))
      host = std::make_unique<bench::trace_host>(std::get<open_link>(
          wire::decode_request(wire::request_kind::open, boost::json::serialize(*opening))));
    std::cout << host->run_step(step) << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << "trace_driver: " << error.what() << '\n';
  return 2;
}
