#pragma once

// A deterministic model of one event-loop thread under a `load_shedder`: a FIFO queue of requests
// and lag timers, in virtual time.

#include <algorithm>
#include <cstddef>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <muster/app/api/lag_monitor.hpp>
#include <muster/app/api/load_shedder.hpp>

namespace muster::testing {

struct model_options {
  std::vector<double> search_rates;  ///< Searches per second, for each universe.
  duration handoff_delay = 500ms;    ///< From an admitted search to the report of its handoff.
  bool reloads_after_each_sample = false;
};

struct model_result {
  // Over the whole run.
  std::vector<int> shed_counts;
  duration peak_lag{};
  // Over its second half.
  std::vector<double> admitted_shares;
  duration steady_state_lag{};  ///< The maximum.
  double utilization = 0;

  friend bool operator==(const model_result&, const model_result&) = default;
};

class queueing_model {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the model must be reproducible.
  explicit queueing_model(const model_options& options)
      : options_{options}, universes_{make_universes(options.search_rates.size())} {
    for (std::size_t index = 0; index < universes_.size(); ++index) schedule_search(index, 0s);
    jobs_.emplace(api::lag_sample_interval, job{job_kind::lag_timer});
  }

  model_result run() {
    while (jobs_.begin()->first < run_duration) {
      const auto [arrival_time, next_job] = *jobs_.begin();
      jobs_.erase(jobs_.begin());
      now_ = std::max(now_, arrival_time);
      is_steady_state_ = arrival_time >= run_duration / 2;
      switch (next_job.kind) {
        case job_kind::search:
          handle_search(next_job.universe_index, arrival_time);
          break;
        case job_kind::handoff:
          handle_handoff(next_job.universe_index);
          break;
        case job_kind::lag_timer:
          handle_lag_timer(now_ - arrival_time);
          break;
      }
    }
    for (std::size_t index = 0; index < universes_.size(); ++index)
      result_.admitted_shares[index] /= steady_state_search_counts_[index];
    return result_;
  }

 private:
  static constexpr duration run_duration = 2min;
  // An admitted search costs 10 ms in all, so the capacity is 100 per second.
  static constexpr duration shed_search_cost = 500us;
  static constexpr duration admitted_search_cost = 5ms;
  static constexpr duration handoff_cost = 5ms;
  static constexpr std::size_t handoff_event_count = 4;

  enum class job_kind { search, handoff, lag_timer };

  struct job {
    job_kind kind{};
    std::size_t universe_index = 0;
  };

  static std::vector<universe_settings> make_universes(std::size_t count) {
    std::vector<universe_settings> universes(count);
    for (std::size_t index = 0; index < count; ++index)
      universes[index].id = {std::to_string(index)};
    return universes;
  }

  /// The interval varies by up to 50%, so that equal universes take turns at being the heaviest.
  void schedule_search(std::size_t index, duration previous_arrival_time) {
    const double jitter_factor = 0.5 + static_cast<double>(random_() % 1'001) / 1'000;
    const auto interval = 1s * jitter_factor / options_.search_rates[index];
    jobs_.emplace(previous_arrival_time + std::chrono::round<duration>(interval),
                  job{job_kind::search, index});
  }

  void handle_search(std::size_t index, duration arrival_time) {
    link_request request = report_events{.events = {search_request{}}};
    shedder_.mark_shed_searches(universes_[index].id, request);
    const bool is_shed = std::get<search_request>(std::get<report_events>(request).events[0]).shed;
    consume_time(is_shed ? shed_search_cost : admitted_search_cost);
    if (is_shed)
      ++result_.shed_counts[index];
    else
      jobs_.emplace(now_ + options_.handoff_delay, job{job_kind::handoff, index});
    if (is_steady_state_) ++steady_state_search_counts_[index];
    if (is_steady_state_ && !is_shed) ++result_.admitted_shares[index];
    schedule_search(index, arrival_time);
  }

  void handle_handoff(std::size_t index) {
    link_request request =
        report_events{.events = std::vector<event>(handoff_event_count, player_left{})};
    shedder_.mark_shed_searches(universes_[index].id, request);
    consume_time(handoff_cost);
  }

  void handle_lag_timer(duration lag) {
    shedder_.record_lag(lag);
    if (options_.reloads_after_each_sample) shedder_ = api::load_shedder{universes_, &shedder_};
    result_.peak_lag = std::max(result_.peak_lag, lag);
    if (is_steady_state_) result_.steady_state_lag = std::max(result_.steady_state_lag, lag);
    jobs_.emplace(now_ + api::lag_sample_interval, job{job_kind::lag_timer});
  }

  void consume_time(duration cost) {
    now_ += cost;
    if (is_steady_state_) result_.utilization += 2.0 * cost / run_duration;
  }

  model_options options_;
  std::vector<universe_settings> universes_;
  api::load_shedder shedder_{universes_};
  std::multimap<duration, job> jobs_;  ///< By arrival time.
  std::minstd_rand random_;
  duration now_{};
  bool is_steady_state_ = false;
  std::vector<int> steady_state_search_counts_ = std::vector<int>(universes_.size());
  model_result result_{.shed_counts = std::vector<int>(universes_.size()),
                       .admitted_shares = std::vector<double>(universes_.size())};
};

inline model_result run_queueing_model(const model_options& options) {
  return queueing_model{options}.run();
}

}  // namespace muster::testing
