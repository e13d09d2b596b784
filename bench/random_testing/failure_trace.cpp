#include <muster/bench/random_testing/failure_trace.hpp>

#include <algorithm>
#include <array>
#include <deque>
#include <format>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include <muster/bench/simulation/duration_conversion.hpp>
#include <muster/bench/virtual_time/virtual_run.hpp>
#include <muster/messages/wire/enum_names.hpp>
#include <muster/messages/wire/link.hpp>

namespace muster::bench {
namespace {

/// Indexed by `backend_fault`. Its last value, `resync_during_call`, is not traced.
constexpr auto backend_fault_descriptions = std::to_array<std::string_view>(
    {"starts", "crashes", "crashes, and a commit is lost", "crashes just after a commit",
     "has a commit fail", "has a commit take effect and report an error", "has a read fail",
     "has an actor throw", "has an actor killed"});
static_assert(std::cmp_equal(backend_fault_descriptions.size(),
                             std::to_underlying(backend_fault::resync_during_call)));

constexpr auto trace_phase_names =
    std::to_array<std::string_view>({"gathering", "started", "ended"});
static_assert(trace_phase_names.size() == std::to_underlying(match_phase::ended) + 1);

/// Returns the only element of the JSON array in an encoded request or reply.
std::string extract_single_message(const std::string& json) {
  const std::size_t start_index = json.find('[') + 1;
  return json.substr(start_index, json.rfind(']') - start_index);
}

class failure_trace_recorder final : public observer {
 public:
  failure_trace_recorder(const violation& failure, std::size_t max_lines)
      : subject_id_(failure.subject.substr(failure.subject.find(' ') + 1)),
        end_time_(failure.time),
        max_lines_(max_lines) {}

  void on_server_stopped(event_context context) override {
    if (tracked_ids_.contains(context.server)) append_line(context, "stops");
  }

  void on_event(event_context context, const event& server_event) override {
    if (context.time > end_time_) return;
    const std::string text =
        extract_single_message(wire::encode_request(report_events{.events = {server_event}}));
    const bool is_server_lifecycle_event =
        std::holds_alternative<server_closing>(server_event) ||
        std::holds_alternative<restart_scheduled>(server_event) ||
        std::holds_alternative<end_match>(server_event);
    if (track_if_related(context, server_event, text) ||
        (is_server_lifecycle_event && tracked_ids_.contains(context.server)))
      append_line(context, "sees " + text);
  }

  void on_command(event_context context, const command& server_command) override {
    if (context.time > end_time_) return;
    const std::string text =
        extract_single_message(wire::encode_reply(command_batch{.commands = {server_command}}));
    if (track_if_related(context, server_command, text)) append_line(context, "does " + text);
  }

  void on_player_prepared(event_context context, player_ref player, const teleport_params&,
                          bool is_vetoed) override {
    if (format_user_id(player.user) == subject_id_)
      append_line(context, is_vetoed ? "vetoes the player's teleport" : "prepares the player");
  }

  void on_local_admission(event_context context, player_ref player) override {
    if (format_user_id(player.user) == subject_id_)
      append_line(context, "admits the player without the backend");
  }

  void on_backend_fault(simulation_time now, backend_fault fault) override {
    if (fault != backend_fault::resync_during_call)
      append_line(now, "backend", backend_fault_descriptions.at(static_cast<std::size_t>(fault)));
  }

  void on_match_stored(simulation_time now, const match_record& record) override {
    std::string text = std::format("stores {} as {}, with", record.id.text.view(),
                                   trace_phase_names.at(static_cast<std::size_t>(record.phase)));
    for (const seat& match_seat : record.seats)
      text += std::format(
          " {}{}", format_user_id(match_seat.user),
          match_seat.lost ? std::format("({})", wire::to_string(*match_seat.lost)) : "");
    if (text.contains(subject_id_)) append_line(now, "backend", text);
  }

  void on_match_erased(simulation_time now, const match_record& record) override {
    if (record.id.text == subject_id_) append_line(now, "backend", "erases " + subject_id_);
  }

  [[nodiscard]] std::string get_text() const {
    return lines_ | std::views::join | std::ranges::to<std::string>();
  }

 private:
  static std::string format_user_id(user_id user) {
    return std::to_string(std::to_underlying(user));
  }

  /// Returns whether `message` mentions the subject, or a ticket, token or send of an earlier
  /// related message. If so, tracks its ids too.
  template <class Variant>
  bool track_if_related(event_context context, const Variant& message, const std::string& text) {
    std::vector<std::string> ids;
    std::visit(
        [&](const auto& payload) {
          if constexpr (requires { payload.ticket; }) ids.push_back(payload.ticket.text);
          if constexpr (requires { payload.token; }) ids.push_back(payload.token.text);
          if constexpr (requires { payload.order; }) ids.push_back(payload.order.send.text);
        },
        message);
    const auto tracked_it = tracked_ids_.find(context.server);
    const auto is_tracked = [&](const std::string& id) { return tracked_it->second.contains(id); };
    if (!text.contains(subject_id_) &&
        (tracked_it == tracked_ids_.end() || std::ranges::none_of(ids, is_tracked)))
      return false;
    tracked_ids_[context.server].insert(ids.begin(), ids.end());
    return true;
  }

  void append_line(event_context context, std::string_view description) {
    append_line(context.time, std::format("server {}", to_index(context.server)), description);
  }

  void append_line(simulation_time time, std::string_view source_name,
                   std::string_view description) {
    if (time > end_time_) return;
    const double seconds = to_seconds(time.time_since_epoch());
    lines_.push_back(std::format("{:10.3f}  {} {}\n", seconds, source_name, description));
    if (lines_.size() > max_lines_) lines_.pop_front();
  }

  std::string subject_id_;
  simulation_time end_time_;
  std::size_t max_lines_;
  std::map<server_index, std::set<std::string>> tracked_ids_;
  std::deque<std::string> lines_;
};

}  // namespace

std::string make_failure_trace(const scenario& config, const violation& failure,
                               std::size_t max_lines) {
  failure_trace_recorder recorder(failure, max_lines);
  static_cast<void>(run_in_virtual_time(config, {.observers = {&recorder}}));
  return recorder.get_text();
}

}  // namespace muster::bench
