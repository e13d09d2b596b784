#pragma once

#include <optional>

#include <muster/messages/link.hpp>

namespace muster {

/// Detects two connectors that use one server id, and then keeps the id with the one that is
/// linked. One connector can open links at any rate without being detected, because it produces
/// neither kind of evidence: see `record_unknown_session` and `record_stale_open`.
class duplicate_detector {
 public:
  /// Roblox abandons a request after this time.
  static constexpr duration max_request_delay = 30s;
  /// A conflict ends after this time without evidence.
  static constexpr duration conflict_timeout = 2min;
  /// During a conflict, a link can be replaced once it has left a probe unanswered for this time.
  static constexpr duration probe_timeout = 5s;
  static constexpr duration min_log_interval = 1min;

  /// Call when a link opens. `replaced_session` is empty if the server had no link.
  void record_link_open(session_id replaced_session, server_time clock, time_point now) {
    replaced_session_ = std::move(replaced_session);
    opened_at_ = {clock, now};
    probe_deadline_.reset();
  }

  /// Call for each request on the current link. One that answers a probe shows that the rejected
  /// open request was from another connector.
  void record_current_session(time_point now) {
    if (probe_deadline_) record_evidence(now);
    probe_deadline_.reset();
  }

  /// A connector abandons its session before it opens the next link. A request on the replaced
  /// session with a later `clock` is therefore from another connector.
  void record_unknown_session(const session_id& session, server_time clock, time_point now) {
    if (session.empty() || session != replaced_session_ || clock <= opened_at_.server_timestamp)
      return;
    replaced_session_ = {};  // Count each replacement once.
    record_evidence(now);
  }

  /// Call for an open request whose clock precedes the current link's. It is from another connector
  /// if it arrives too late to have been sent before that link opened.
  void record_stale_open(time_point now) {
    if (now - opened_at_.backend_timestamp > max_request_delay) record_evidence(now);
  }

  [[nodiscard]] bool has_conflict(time_point now) const {
    return evidence_count_ >= min_evidence_count && now < evidence_deadline_;
  }

  /// Returns whether an open request may replace the current link. After false, the caller must
  /// probe that link by completing its pending poll: a connector that still uses it polls again.
  [[nodiscard]] bool try_replace_link(time_point now) {
    if (!has_conflict(now) || (probe_deadline_ && now >= *probe_deadline_)) return true;
    if (!probe_deadline_) probe_deadline_ = now + probe_timeout;
    return false;
  }

  /// Returns true at most once per `min_log_interval`.
  [[nodiscard]] bool try_acquire_log_permit(time_point now) {
    if (now < next_log_at_) return false;
    next_log_at_ = now + min_log_interval;
    return true;
  }

 private:
  /// Tolerates one mistake in a manual request. If the two clocks agree, it also returns the id to
  /// the connector that linked first.
  static constexpr int min_evidence_count = 2;

  void record_evidence(time_point now) {
    if (now >= evidence_deadline_) evidence_count_ = 0;
    if (evidence_count_ < min_evidence_count) ++evidence_count_;
    evidence_deadline_ = now + conflict_timeout;
  }

  session_id replaced_session_;
  clock_sample opened_at_;
  int evidence_count_ = 0;
  time_point evidence_deadline_ = time_point::min();
  time_point next_log_at_ = time_point::min();
  std::optional<time_point> probe_deadline_;
};

}  // namespace muster
