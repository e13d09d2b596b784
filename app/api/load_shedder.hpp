#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include <muster/messages/link.hpp>
#include <muster/messages/settings.hpp>

namespace muster::api {

/// Admission control. While event-loop lag exceeds their limits, admits a decreasing fraction of
/// the new searches of the universes that cause most of the load. Shedding a search avoids all the
/// work of its match and handoff; work in progress is unaffected.
class load_shedder {
 public:
  /// A universe that is also in `previous` shares its admission rate and load with that shedder,
  /// so that a reload does not interrupt shedding.
  explicit load_shedder(const std::vector<universe_settings>& universes,
                        const load_shedder* previous = nullptr);

  /// Sets `shed` on the searches in `request` that are not admitted, and adds `request` to the
  /// load of `universe`. Thread-safe.
  void mark_shed_searches(const universe_id& universe, link_request& request);

  /// Adjusts the admission rates from a `lag` sample of `start_lag_monitor`. Calls must not be
  /// concurrent, even on different shedders that share a universe.
  void record_lag(duration lag);

 private:
  static constexpr std::uint64_t per_mille_max = 1'000;

  struct admission_state {
    /// New searches admitted per 1,000.
    std::atomic<std::uint64_t> admit_per_mille = per_mille_max;
    std::atomic<std::uint64_t> admission_credit = 0;
    std::atomic<double> recent_load = 0;  ///< Requests and events since the last lag sample.
    double smoothed_load = 0;      ///< `recent_load` with exponential decay over about a second.
    int lagging_sample_count = 0;  ///< Consecutive samples above `max_lag`.
    duration previous_lag{};

    [[nodiscard]] bool is_shedding() const { return admit_per_mille < per_mille_max; }
    bool try_admit_search();
    void update_rate(duration lag, duration max_lag, bool is_heavy);
  };

  struct tenant {
    duration max_lag{};
    std::shared_ptr<admission_state> state;
  };

  std::map<universe_id, tenant> tenants_;
};

}  // namespace muster::api
