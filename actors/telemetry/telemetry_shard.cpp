#include <muster/actors/telemetry/telemetry_shard.hpp>

#include <deque>
#include <utility>

#include <spdlog/spdlog.h>

#include <muster/actors/runtime/actor.hpp>
#include <muster/actors/telemetry/aggregation.hpp>
#include <muster/actors/telemetry/server_table.hpp>
#include <muster/actors/telemetry/trace_ring_buffer.hpp>
#include <muster/messages/log_fields.hpp>

namespace muster {
namespace {

constexpr int max_failure_logs_per_second = 10;

bool is_failure_event(timeline_event_kind kind) {
  return kind == timeline_event_kind::gave_up || kind == timeline_event_kind::stuck ||
         kind == timeline_event_kind::handoff_failed || kind == timeline_event_kind::absent ||
         kind == timeline_event_kind::kicked;
}

std::string format_timeline_log_line(const universe_id& universe, const timeline_entry& entry) {
  std::string line{to_string(entry.step)};
  std::ranges::replace(line, '_', ' ');
  add_log_field(line, "universe", universe.text);
  if (entry.user) add_log_field(line, "player", std::to_string(std::to_underlying(*entry.user)));
  add_log_field(line, "match", entry.match.text);
  add_log_field(line, "server", entry.server.text);
  if (entry.call > 0) {
    add_log_field(line, "place", std::to_string(std::to_underlying(entry.place)));
    add_log_field(line, "call", std::to_string(entry.call));
  }
  add_log_field(line, "reason", entry.reason);
  add_log_field(line, "text", entry.text);
  return line;
}

class telemetry_shard {
 public:
  using interface = telemetry_actor;

  telemetry_shard(actor_context& self, universe_id universe, std::size_t timeline_bytes)
      : self_(self), universe_id_(std::move(universe)), trace_ring_(timeline_bytes, self.now()) {}

  void on(const server_report& report) {
    servers_.apply_report(report);
    totals_.links_opened += report.links_opened;
    trace_ring_.append_events(report.summary->id.text, report.trace);
    const bool is_debug_enabled = spdlog::should_log(spdlog::level::debug);
    for (const trace_buffer::trace_event& packed_event : report.trace.events) {
      count_trace_event(packed_event, report.trace.get_string(packed_event.reason), totals_);
      if (!is_debug_enabled && !is_failure_event(packed_event.kind)) continue;
      timeline_entry entry = report.trace.unpack_event(packed_event);
      entry.server = report.summary->id;
      log_entry(entry);
      if (is_failure_event(packed_event.kind)) record_failure(std::move(entry));
    }
  }

  void on(const get_server_stats& request) const {
    universe_stats stats = totals_;
    stats.failures.assign(recent_failures_.begin(), recent_failures_.end());
    servers_.fill_stats(request.orders, stats);
    *request.answer = std::move(stats);
  }

  void on(const get_timeline& request) const {
    *request.answer = trace_ring_.find_timeline(request.subject);
  }

  /// Continues after an exception: a lost trace event does not justify restarting the universe.
  static void recover() {}

 private:
  void record_failure(timeline_entry entry) {
    recent_failures_.push_back(std::move(entry));
    if (recent_failures_.size() > universe_stats::max_rows) recent_failures_.pop_front();
  }

  void log_entry(const timeline_entry& entry) {
    auto level = spdlog::level::debug;
    if (is_failure_event(entry.step) && try_acquire_log_quota())
      level = entry.step == timeline_event_kind::stuck ? spdlog::level::warn : spdlog::level::info;
    if (spdlog::should_log(level))
      spdlog::log(level, "{}", format_timeline_log_line(universe_id_, entry));
  }

  /// Rate-limits failure logs, because every teleport fails during a Roblox outage.
  bool try_acquire_log_quota() {
    if (const time_point now = self_.now(); now >= log_window_end_) {
      log_window_end_ = now + 1s;
      failure_logs_in_window_ = 0;
    }
    return ++failure_logs_in_window_ <= max_failure_logs_per_second;
  }

  actor_context& self_;
  universe_id universe_id_;
  trace_ring_buffer trace_ring_;
  server_table servers_;
  universe_stats totals_;
  std::deque<timeline_entry> recent_failures_;
  time_point log_window_end_;
  int failure_logs_in_window_ = 0;
};

}  // namespace

telemetry_actor spawn_telemetry_shard(runtime& runtime, universe_id universe,
                                      std::size_t timeline_bytes) {
  return spawn<telemetry_shard>(runtime, {}, std::move(universe), timeline_bytes);
}

}  // namespace muster
