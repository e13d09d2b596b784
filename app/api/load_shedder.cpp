#include <muster/app/api/load_shedder.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include <spdlog/spdlog.h>

#include <muster/app/api/lag_monitor.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster::api {
namespace {

/// A single stall, or the burst of snapshots after a restart, is not an overload.
constexpr int min_lagging_samples = 3;
constexpr duration load_time_constant = 1s;
/// Relative to any other event. Below 1, so that shedding spreads to the next heaviest universes if
/// the lag persists; above 0, so that a heavy universe still outweighs a much lighter one.
constexpr double shed_search_load = 0.25;
/// Universes with similar loads are shed together, whichever of them is momentarily ahead.
constexpr double similar_load_ratio = 0.75;

// Some searches are always admitted, since the lag may have a cause that shedding cannot fix.
constexpr std::uint64_t min_admit_per_mille = 50;
constexpr std::uint64_t max_increase_per_mille = 20;
/// Below 1, so that the backlog shrinks.
constexpr double target_utilization = 0.85;
constexpr double min_decrease_factor = 0.25;

/// Returns the time between the sample `lag` and the sample before it.
std::chrono::duration<double> get_sample_period(duration lag) {
  return lag_sample_interval + lag;
}

/// Returns the load from which a universe may be shed. That includes the heaviest universes that
/// together cause half of the load, so shedding them always has an effect.
double get_heavy_load_threshold(std::vector<double> loads) {
  std::ranges::sort(loads, std::greater{});
  double remaining_load = std::reduce(loads.begin(), loads.end()) / 2;
  for (const double load : loads) {
    remaining_load -= load;
    if (remaining_load <= 0) return std::max(1.0, similar_load_ratio * load);
  }
  return 1;
}

/// A saturated loop spends each sample period on the work that arrived during the previous one, so
/// the ratio of the two periods is its utilization. A fixed factor would react too slowly, because
/// samples become rarer as the lag grows.
double get_decrease_factor(duration previous_lag, duration lag) {
  const double utilization = get_sample_period(lag) / get_sample_period(previous_lag);
  return std::clamp(target_utilization / utilization, min_decrease_factor, 1.0);
}

}  // namespace

load_shedder::load_shedder(const std::vector<universe_settings>& universes,
                           const load_shedder* previous) {
  for (const universe_settings& universe : universes) {
    check_invariant(universe.limits.lag > 0s, "limits.lag is positive");
    const bool is_known = previous != nullptr && previous->tenants_.contains(universe.id);
    tenants_[universe.id] = {universe.limits.lag, is_known
                                                      ? previous->tenants_.at(universe.id).state
                                                      : std::make_shared<admission_state>()};
  }
}

void load_shedder::mark_shed_searches(const universe_id& universe, link_request& request) {
  admission_state& state = *tenants_.at(universe).state;
  double load = 1;
  if (const auto* open_request = std::get_if<open_link>(&request))
    load += static_cast<double>(open_request->snapshot.players.size() +
                                open_request->snapshot.events.size());
  if (auto* report = std::get_if<report_events>(&request)) {
    for (event& reported_event : report->events) {
      auto* search = std::get_if<search_request>(&reported_event);
      if (search != nullptr && search->is_first_attempt()) search->shed = !state.try_admit_search();
      load += search != nullptr && search->shed ? shed_search_load : 1;
    }
  }
  state.recent_load += load;
}

void load_shedder::record_lag(duration lag) {
  const double decay_factor = std::exp(-get_sample_period(lag) / load_time_constant);
  std::vector<double> loads;
  loads.reserve(tenants_.size());
  for (const auto& [universe, entry] : tenants_) {
    admission_state& state = *entry.state;
    state.smoothed_load = state.smoothed_load * decay_factor + state.recent_load.exchange(0);
    loads.push_back(state.smoothed_load);
  }
  const double heavy_load_threshold = get_heavy_load_threshold(std::move(loads));

  for (const auto& [universe, entry] : tenants_) {
    admission_state& state = *entry.state;
    const bool was_shedding = state.is_shedding();
    state.update_rate(lag, entry.max_lag, state.smoothed_load >= heavy_load_threshold);
    if (was_shedding == state.is_shedding()) continue;
    if (was_shedding)
      spdlog::info("universe {} admits all new searches again", universe.text);
    else
      spdlog::warn("overloaded, {} ms behind: universe {} sheds new searches", lag / 1ms,
                   universe.text);
  }
}

/// Spaces the rejections evenly and deterministically.
bool load_shedder::admission_state::try_admit_search() {
  const std::uint64_t rate = admit_per_mille;
  return admission_credit.fetch_add(rate) % per_mille_max + rate >= per_mille_max;
}

/// Additive increase, multiplicative decrease. The rate is never reset: a universe may be light
/// only because it is being shed.
void load_shedder::admission_state::update_rate(duration lag, duration max_lag, bool is_heavy) {
  const bool is_lagging = lag > max_lag;
  lagging_sample_count = is_lagging ? std::min(lagging_sample_count + 1, min_lagging_samples) : 0;
  if (!is_lagging || !is_heavy) {
    const duration headroom = is_lagging ? max_lag : max_lag - lag;
    const std::uint64_t increase = 1 + max_increase_per_mille * headroom / max_lag;
    admit_per_mille = std::min(per_mille_max, admit_per_mille + increase);
  } else if (is_shedding() || lagging_sample_count == min_lagging_samples) {
    const double rate =
        static_cast<double>(admit_per_mille) * get_decrease_factor(previous_lag, lag);
    admit_per_mille = std::max(min_admit_per_mille, static_cast<std::uint64_t>(rate));
  }
  previous_lag = lag;
}

}  // namespace muster::api
