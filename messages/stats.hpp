#pragma once

// Statistics of a universe and of a node, for operators. Counters start when this node takes
// ownership of the universe and never decrease. A field marked "Gauge" is a current value. A field
// marked "Untrusted" holds text that the game supplied.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <muster/messages/ids.hpp>
#include <muster/messages/overrides.hpp>
#include <muster/messages/time.hpp>
#include <muster/messages/timeline.hpp>

namespace muster {

/// Counters by label. Muster defines the labels, so their number is small and bounded.
using counter_map = std::map<std::string, std::uint64_t>;

struct time_histogram {
  static constexpr std::array<duration, 16> bounds{
      1ms, 5ms, 25ms, 100ms, 250ms, 500ms, 1s, 2s, 5s, 10s, 20s, 30s, 1min, 2min, 5min, 10min};

  /// `counts[i]` counts samples in (`bounds[i - 1]`, `bounds[i]`]. The last bucket is unbounded.
  std::array<std::uint64_t, bounds.size() + 1> counts{};
  duration sum{};

  void add(duration sample) {
    ++counts.at(std::ranges::lower_bound(bounds, sample) - bounds.begin());
    sum += sample;
  }

  void add(const time_histogram& other) {
    for (std::size_t i = 0; i < counts.size(); ++i) counts.at(i) += other.counts.at(i);
    sum += other.sum;
  }
};

/// The statistics of one queue, summed over all matchmaking types and versions.
struct queue_stats {
  struct wait_reason_stats {
    std::uint64_t tickets = 0;  ///< Among the sampled tickets.
    std::string example;        ///< Untrusted: may quote attribute values.
  };

  std::string name;
  bool paused = false;
  std::uint64_t tickets = 0;  ///< Gauge.
  std::uint64_t players = 0;  ///< Gauge.
  duration longest_wait{};    ///< Gauge.
  std::optional<duration> usual_wait;
  std::map<std::string, wait_reason_stats> held_by;  ///< Gauge, sampled, by wait reason.
  std::uint64_t matches = 0;                         ///< Matches formed.
  time_histogram waits;                              ///< One sample per matched ticket.
};

/// How many players reached each stage from a search to the start of a match.
struct funnel {
  std::uint64_t searched = 0;
  std::uint64_t matched = 0;
  std::uint64_t sent = 0;
  std::uint64_t arrived = 0;
  std::uint64_t started = 0;
  counter_map lost_searching;  ///< By the reason that the ticket ended, or "expired".
  counter_map lost_traveling;  ///< By the reason that the handoff failed, or "requeued".
  counter_map absent;          ///< Absent when the match started or was aborted, by reason.
};

/// All counters count players, not engine calls.
struct teleport_stats {
  std::uint64_t calls = 0;  ///< Including retries.
  std::uint64_t retries = 0;
  /// How calls ended: "departed", "threw", "refused", or the result that Roblox gave.
  counter_map results;
  counter_map given_up;  ///< Final failures, by the reason reported to the game.
  std::uint64_t became_stuck = 0;
  std::uint64_t stuck = 0;         ///< Gauge.
  time_histogram departure_times;  ///< From the first call to the departure.
};

struct stuck_player {
  user_id user{};
  server_id server;  ///< Untrusted.
  time_point since;
  std::string message;  ///< Untrusted.
};

struct server_row {
  server_id id;  ///< Untrusted.
  place_id place{};
  std::string version;  ///< Untrusted.
  bool reserved = false;
  bool draining = false;
  std::uint64_t players = 0;
  match_id match;  ///< The hosted match, if any.
  time_point linked;
};

/// The servers that run one version of one place.
struct server_group {
  place_id place{};
  std::string version;  ///< Untrusted.
  std::uint64_t servers = 0;
  std::uint64_t players = 0;
  std::uint64_t draining = 0;
};

struct match_row {
  match_id id;  ///< Untrusted for an external match.
  std::string queue;
  server_id server;  ///< Untrusted.
  bool started = false;
  std::uint64_t seats = 0;
  std::uint64_t players = 0;  ///< Players on the match server.
  time_point since;           ///< When the server registered, or when the match started.
};

struct drain_progress {
  server_drain order;
  std::uint64_t servers = 0;
  std::uint64_t players = 0;
  std::uint64_t matches = 0;
};

struct universe_stats {
  /// The maximum length of each list.
  static constexpr std::size_t max_rows = 100;

  universe_id id;
  /// When this node took ownership of the universe.
  time_point taken;
  time_point counted_from;
  std::vector<queue_stats> queues;
  muster::funnel funnel;
  teleport_stats teleports;
  std::vector<stuck_player> stuck;       ///< Longest stuck first.
  std::vector<timeline_entry> failures;  ///< Newest first.

  std::uint64_t servers = 0;           ///< Gauge.
  std::uint64_t players = 0;           ///< Gauge.
  std::uint64_t draining_servers = 0;  ///< Gauge.
  std::uint64_t links_opened = 0;
  std::vector<server_group> server_groups;  ///< Largest first.
  std::vector<server_row> server_rows;      ///< Draining first, then by player count.
  std::vector<drain_progress> drains;

  std::uint64_t matches_awaiting_arrivals = 0;  ///< Gauge; hosted matches only.
  std::uint64_t matches_running = 0;            ///< Gauge.
  std::uint64_t matches_started = 0;
  counter_map matches_ended;          ///< By reason.
  std::vector<match_row> match_rows;  ///< Unstarted matches first, then newest first.
};

struct store_stats {
  std::uint64_t commits = 0;
  std::uint64_t writes = 0;
  std::uint64_t failed_writes = 0;
  std::uint64_t waiting_writes = 0;  ///< Gauge.
  time_histogram commit_times;
};

struct request_count {
  std::string route;  ///< One of a few fixed names, never a client-supplied path.
  unsigned status = 0;
  std::uint64_t count = 0;
};

/// The statistics of one process and the universes that it owns.
struct node_stats {
  std::vector<request_count> requests;
  duration lag{};  ///< The current scheduling delay of the event loop.
  std::uint64_t actors = 0;
  std::uint64_t reloads = 0;
  std::uint64_t failed_reloads = 0;
  /// A cluster node has one store per universe. A store shared by all universes has an empty id.
  std::map<universe_id, store_stats> stores;
  std::vector<universe_stats> universes;
};

}  // namespace muster
