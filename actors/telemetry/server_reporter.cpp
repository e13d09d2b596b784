#include <muster/actors/telemetry/server_reporter.hpp>

#include <utility>

namespace muster {

server_reporter::~server_reporter() {
  if (tracer_) send_report(/*player_count=*/0, /*is_final=*/true);
}

void server_reporter::record_link_open(const open_link& request,
                                       std::span<const telemetry_actor> shards) {
  if (shards.empty()) return;
  if (!tracer_) tracer_ = std::make_unique<link_tracer>(request.server, self_.now());
  shard_ = &shards[std::hash<server_id>{}(request.server.id) % shards.size()];
  tracer_->record_snapshot(request.snapshot, self_.now());
}

void server_reporter::record_events(std::span<const event> events) {
  if (!tracer_) return;
  const time_point now = self_.now();
  for (const event& message : events) tracer_->record_event(message, now);
}

void server_reporter::record_command(const command& message) {
  if (tracer_) tracer_->record_command(message, self_.now());
}

void server_reporter::flush_report(std::size_t player_count) {
  if (tracer_ && tracer_->has_pending_report()) send_report(player_count, /*is_final=*/false);
}

void server_reporter::report_server_loss() {
  if (!tracer_) return;
  tracer_->record_server_loss(self_.now());
  send_report(/*player_count=*/0, /*is_final=*/true);
  tracer_.reset();
}

void server_reporter::send_report(std::size_t player_count, bool is_final) {
  server_report report = tracer_->take_report();
  report.reporter_id = self_.id();
  report.player_count = player_count;
  report.is_final = is_final;
  tell(*shard_, std::move(report));
}

}  // namespace muster
