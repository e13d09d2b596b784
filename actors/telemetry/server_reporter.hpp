#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include <muster/actors/runtime/actor.hpp>
#include <muster/actors/telemetry/link_tracer.hpp>
#include <muster/messages/interfaces.hpp>

namespace muster {

/// Traces one game server's events and commands, and reports them to its telemetry shard. Does
/// nothing until `record_link_open` activates it.
class server_reporter {
 public:
  explicit server_reporter(actor_context& self) : self_(self) {}

  /// Sends the final report if the reporter is active.
  ~server_reporter();

  server_reporter(const server_reporter&) = delete;
  server_reporter& operator=(const server_reporter&) = delete;

  /// Activates the reporter and selects the server's shard, unless `shards` is empty because
  /// telemetry is disabled. `shards` must outlive the reporter.
  void record_link_open(const open_link& request, std::span<const telemetry_actor> shards);

  void record_events(std::span<const event> events);
  void record_command(const command& message);

  /// Sends what was recorded since the previous report, if anything.
  void flush_report(std::size_t player_count);

  /// Call when the server's lease expires. Sends the final report and deactivates the reporter.
  void report_server_loss();

  [[nodiscard]] bool is_active() const { return tracer_ != nullptr; }

 private:
  void send_report(std::size_t player_count, bool is_final);

  actor_context& self_;
  std::unique_ptr<link_tracer> tracer_;
  const telemetry_actor* shard_ = nullptr;
};

}  // namespace muster
