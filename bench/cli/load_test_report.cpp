#include <muster/bench/cli/load_test_report.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include <boost/json/value.hpp>

#include <muster/bench/simulation/duration_conversion.hpp>

namespace muster::cli {
namespace {

using bench::to_seconds;

constexpr std::array process_fault_names{"kill", "freeze", "restart", "store"};
static_assert(process_fault_names.size() ==
              std::to_underlying(bench::process_fault::restart_store) + 1);

boost::json::object fault_to_json(const bench::fault_record& fault) {
  boost::json::object json{{"kind", process_fault_names.at(static_cast<std::size_t>(fault.kind))},
                           {"at_s", to_seconds(fault.start_time.time_since_epoch())},
                           {"players_online", fault.players_online},
                           {"served_after_s", to_seconds(fault.first_recovery_delay)}};
  if (fault.full_recovery_delay) json["all_back_after_s"] = to_seconds(*fault.full_recovery_delay);
  return json;
}

boost::json::object sample_to_json(const bench::resource_sample& sample) {
  return {{"at_s", to_seconds(sample.time.time_since_epoch())},
          {"joined", sample.joined_count},
          {"admitted", sample.admitted_count},
          {"shed", sample.shed_count},
          {"cpu_s", to_seconds(sample.cpu_time)},
          {"memory_bytes", sample.memory_bytes},
          {"actors", sample.actor_count},
          {"sqlite_bytes", sample.sqlite_bytes}};
}

}  // namespace

std::string format_load_test_rows(
    const bench::backend_measurements& backend,
    const std::function<std::string(std::string_view, const std::string&)>& format_row) {
  std::string rows;
  if (!backend.samples.empty()) {
    const auto peak_sample =
        std::ranges::max(backend.samples, {}, &bench::resource_sample::memory_bytes);
    rows += format_row("Load",
                       std::format("{} searches shed, peak memory {} MB", backend.shed_search_count,
                                   peak_sample.memory_bytes / 1'000'000));
  }
  if (backend.injected_faults.empty()) return rows;
  const auto get_max_delay = [&](auto delay_member) {
    return std::invoke(delay_member, std::ranges::max(backend.injected_faults, {}, delay_member));
  };
  return rows +
         format_row(
             "Chaos",
             std::format(
                 "{} faults: serving again within {:.1f} s, all reconnected within {:.1f} s",
                 backend.injected_faults.size(),
                 to_seconds(get_max_delay(&bench::fault_record::first_recovery_delay)),
                 to_seconds(
                     get_max_delay(&bench::fault_record::full_recovery_delay).value_or(0s))));
}

void add_load_test_fields(const bench::backend_measurements& backend, boost::json::object& json) {
  json["shed_searches"] = backend.shed_search_count;
  json["failed_searches"] = backend.failed_search_count;
  auto& threads = json["backend_cpu_s_by_thread"].emplace_array();
  for (const duration cpu_time : backend.thread_cpu_times) threads.push_back(to_seconds(cpu_time));
  auto& faults = json["mishaps"].emplace_array();
  for (const bench::fault_record& fault : backend.injected_faults)
    faults.push_back(fault_to_json(fault));
  auto& timeline = json["timeline"].emplace_array();
  for (const bench::resource_sample& sample : backend.samples)
    timeline.push_back(sample_to_json(sample));
}

}  // namespace muster::cli
