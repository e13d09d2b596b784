#include <muster/app/api/metrics.hpp>

#include <algorithm>
#include <chrono>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <muster/app/api/process_usage.hpp>

namespace muster::api {
namespace {

using label_list = std::vector<prometheus::ClientMetric::Label>;

label_list append_label(label_list labels, std::string name, std::string value) {
  labels.push_back({std::move(name), std::move(value)});
  return labels;
}

double to_sample_value(std::uint64_t count) {
  return static_cast<double>(count);
}

double to_sample_value(std::chrono::duration<double> elapsed) {
  return elapsed.count();
}

struct metric_descriptor {
  std::string_view name;
  std::string_view help;
};

/// Builds the output of one scrape. The actors own the counters, so no Prometheus registry is used.
class metrics_writer {
 public:
  void add_gauge(const metric_descriptor& descriptor, label_list labels, auto value) {
    add_series(descriptor, prometheus::MetricType::Gauge, std::move(labels)).gauge.value =
        to_sample_value(value);
  }

  void add_counter(const metric_descriptor& descriptor, label_list labels, auto value) {
    add_series(descriptor, prometheus::MetricType::Counter, std::move(labels)).counter.value =
        to_sample_value(value);
  }

  void add_counters(const metric_descriptor& descriptor, const label_list& labels,
                    const std::string& label_name, const counter_map& counts) {
    // Emit HELP and TYPE even if `counts` is empty.
    find_or_add_family(descriptor, prometheus::MetricType::Counter);
    for (const auto& [name, count] : counts)
      add_counter(descriptor, append_label(labels, label_name, name), count);
  }

  void add_histogram(const metric_descriptor& descriptor, label_list labels,
                     const time_histogram& distribution) {
    auto& series =
        add_series(descriptor, prometheus::MetricType::Histogram, std::move(labels)).histogram;
    series.sample_sum = to_sample_value(distribution.sum);
    for (std::size_t i = 0; i < distribution.counts.size(); ++i) {
      series.sample_count += distribution.counts.at(i);
      series.bucket.push_back(
          {series.sample_count, i < time_histogram::bounds.size()
                                    ? to_sample_value(time_histogram::bounds.at(i))
                                    : std::numeric_limits<double>::infinity()});
    }
  }

  [[nodiscard]] std::string serialize_metrics() const {
    return prometheus::TextSerializer{}.Serialize(families_);
  }

 private:
  prometheus::MetricFamily& find_or_add_family(const metric_descriptor& descriptor,
                                               prometheus::MetricType type) {
    const auto it = std::ranges::find(families_, descriptor.name, &prometheus::MetricFamily::name);
    if (it != families_.end()) return *it;
    families_.push_back({std::string{descriptor.name}, std::string{descriptor.help}, type});
    return families_.back();
  }

  prometheus::ClientMetric& add_series(const metric_descriptor& descriptor,
                                       prometheus::MetricType type, label_list labels) {
    return find_or_add_family(descriptor, type)
        .metric.emplace_back(prometheus::ClientMetric{std::move(labels)});
  }

  std::vector<prometheus::MetricFamily> families_;
};

void write_metrics(metrics_writer& writer, const label_list& universe_labels,
                   const queue_stats& queue) {
  const label_list labels = append_label(universe_labels, "queue", queue.name);
  writer.add_gauge({"muster_queue_tickets", "Waiting tickets."}, labels, queue.tickets);
  writer.add_gauge({"muster_queue_players", "Waiting players."}, labels, queue.players);
  writer.add_gauge({"muster_queue_longest_wait_seconds", "Current wait time of the oldest ticket."},
                   labels, queue.longest_wait);
  writer.add_gauge({"muster_queue_paused", "1 if an operator has paused the queue."}, labels,
                   queue.paused ? 1U : 0U);
  writer.add_counter({"muster_queue_matches_total", "Matches formed."}, labels, queue.matches);
  writer.add_histogram({"muster_queue_wait_seconds", "How long matched tickets had waited."},
                       labels, queue.waits);
}

void write_metrics(metrics_writer& writer, const label_list& universe_labels,
                   const funnel& counts) {
  writer.add_counters({"muster_funnel_players_total", "Players who reached each funnel step."},
                      universe_labels, "step",
                      {{"searched", counts.searched},
                       {"matched", counts.matched},
                       {"sent", counts.sent},
                       {"arrived", counts.arrived},
                       {"started", counts.started}});
  writer.add_counters(
      {"muster_unmatched_players_total", "Players whose search ended with no match."},
      universe_labels, "reason", counts.lost_searching);
  writer.add_counters(
      {"muster_unmoved_players_total", "Matched players who lost their seat during the handoff."},
      universe_labels, "reason", counts.lost_traveling);
  writer.add_counters(
      {"muster_absent_players_total", "Players absent when a match started or was canceled."},
      universe_labels, "reason", counts.absent);
}

void write_metrics(metrics_writer& writer, const label_list& universe_labels,
                   const teleport_stats& teleports) {
  writer.add_counter(
      {"muster_teleport_calls_total", "Teleport calls, for each player, with retries."},
      universe_labels, teleports.calls);
  writer.add_counter(
      {"muster_teleport_retries_total", "Teleport calls that were retries, for each player."},
      universe_labels, teleports.retries);
  writer.add_counters(
      {"muster_teleport_results_total", "How teleport calls ended, for each player."},
      universe_labels, "result", teleports.results);
  writer.add_counters(
      {"muster_teleport_failures_total", "Players whose teleport failed permanently."},
      universe_labels, "reason", teleports.given_up);
  writer.add_counter({"muster_teleport_stalls_total", "Players whose teleport became stuck."},
                     universe_labels, teleports.became_stuck);
  writer.add_gauge(
      {"muster_stuck_players", "Players whose teleport is unresolved after its deadline."},
      universe_labels, teleports.stuck);
  writer.add_histogram({"muster_teleport_duration_seconds",
                        "Time from a player's first teleport call to their departure."},
                       universe_labels, teleports.departure_times);
}

void write_server_metrics(metrics_writer& writer, const label_list& labels,
                          const universe_stats& universe) {
  writer.add_gauge({"muster_servers", "Game servers with a link."}, labels, universe.servers);
  writer.add_gauge({"muster_draining_servers", "Game servers that an operator is draining."},
                   labels, universe.draining_servers);
  writer.add_gauge({"muster_players", "Players on game servers with a link."}, labels,
                   universe.players);
  writer.add_counter({"muster_links_opened_total", "Links opened, by new servers and by resyncs."},
                     labels, universe.links_opened);
}

void write_match_metrics(metrics_writer& writer, const label_list& labels,
                         const universe_stats& universe) {
  constexpr metric_descriptor hosted_matches{"muster_matches", "Matches that have a server."};
  writer.add_gauge(hosted_matches, append_label(labels, "phase", "gathering"),
                   universe.matches_awaiting_arrivals);
  writer.add_gauge(hosted_matches, append_label(labels, "phase", "running"),
                   universe.matches_running);
  writer.add_counter({"muster_matches_started_total", "Matches started."}, labels,
                     universe.matches_started);
  writer.add_counters({"muster_matches_ended_total", "Matches ended."}, labels, "reason",
                      universe.matches_ended);
}

void write_metrics(metrics_writer& writer, const universe_stats& universe) {
  const label_list labels{{"universe", std::string{universe.id.text}}};
  for (const queue_stats& queue : universe.queues) write_metrics(writer, labels, queue);
  write_metrics(writer, labels, universe.funnel);
  write_metrics(writer, labels, universe.teleports);
  write_server_metrics(writer, labels, universe);
  write_match_metrics(writer, labels, universe);
}

void write_metrics(metrics_writer& writer, const label_list& labels, const store_stats& store) {
  writer.add_counter({"muster_store_writes_total", "Match writes, including failed writes."},
                     labels, store.writes);
  writer.add_counter({"muster_store_failed_writes_total", "Writes that failed."}, labels,
                     store.failed_writes);
  writer.add_gauge({"muster_store_waiting_writes", "Writes waiting for a commit."}, labels,
                   store.waiting_writes);
  writer.add_histogram(
      {"muster_store_commit_duration_seconds", "The time to commit a group of writes."}, labels,
      store.commit_times);
}

void write_metrics(metrics_writer& writer, const node_stats& node) {
  for (const request_count& response_count : node.requests)
    writer.add_counter(
        {"muster_http_requests_total", "HTTP requests answered."},
        {{"route", response_count.route}, {"code", std::to_string(response_count.status)}},
        response_count.count);
  writer.add_gauge({"muster_lag_seconds", "Event-loop lag."}, {}, node.lag);
  writer.add_gauge({"muster_actors", "Actors running."}, {}, node.actors);
  writer.add_counters({"muster_config_reloads_total", "Reloads of the config."}, {}, "outcome",
                      {{"applied", node.reloads}, {"refused", node.failed_reloads}});
  for (const auto& [owner, store] : node.stores)
    write_metrics(
        writer,
        owner.empty() ? label_list{} : append_label({}, "universe", std::string{owner.text}),
        store);
}

void write_metrics(metrics_writer& writer, const process_usage& process) {
  writer.add_counter({"process_cpu_seconds_total", "User and system CPU time."}, {},
                     process.cpu_time);
  if (process.resident_bytes > 0)
    writer.add_gauge({"process_resident_memory_bytes", "Resident memory."}, {},
                     process.resident_bytes);
}

}  // namespace

std::string render_metrics(const node_stats& node) {
  metrics_writer writer;
  for (const universe_stats& universe : node.universes) write_metrics(writer, universe);
  write_metrics(writer, node);
  write_metrics(writer, measure_process_usage());
  return writer.serialize_metrics();
}

}  // namespace muster::api
