#include <muster/bench/report/html_report.hpp>

#include <algorithm>

#include <muster/bench/baseline/baseline_run.hpp>
#include <muster/bench/report/summary_table.hpp>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

scenario make_fault_free_scenario(std::size_t player_count) {
  return make_real_time_scenario(
      {.lobby_count = 2, .player_count = player_count, .faults = fault_profile::none});
}

std::string render_test_report(const scenario& scenario_config,
                               const std::string& fault_source = "") {
  return render_html_report(scenario_config, fault_source,
                            record_run(run_in_virtual_time, scenario_config),
                            record_run(run_baseline, scenario_config));
}

std::size_t count_occurrences(const std::string& text, const std::string& substring) {
  std::size_t count = 0;
  for (auto position = text.find(substring); position != std::string::npos;
       position = text.find(substring, position + 1))
    ++count;
  return count;
}

TEST_CASE("a recording times every ticket and player without changing the trace") {
  const scenario scenario_config = make_fault_free_scenario(30);
  const recording result = record_run(run_baseline, scenario_config);
  CHECK(result.run.statistics.trace_hash == run_baseline(scenario_config).statistics.trace_hash);
  REQUIRE(result.search_times.size() == 30);
  REQUIRE(result.end_to_end_times.size() == 30);
  CHECK(std::ranges::is_sorted(result.end_to_end_times));
  CHECK(result.end_to_end_times.front() >
        result.search_times.front() + scenario_config.model.loading_time / 2);
  CHECK(result.teleport_call_count == 30 + 3);  // One per ticket, plus one return call per match.
  CHECK(result.progress_history.back().flows_completed == 30);
}

TEST_CASE("the report embeds its charts and Chart.js, and is labeled as simulated") {
  const std::string html = render_test_report(make_fault_free_scenario(30));
  CHECK(count_occurrences(html, "<canvas ") == 6);
  CHECK(count_occurrences(html, "Chart.js v") == 1);
  CHECK(count_occurrences(html, " src=") + count_occurrences(html, " href=") == 0);
  CHECK(count_occurrences(html, ">Simulated<") == 1);
  CHECK(count_occurrences(html, "Matches formed</th><td>3</td><td>3</td>") == 1);
}

TEST_CASE("the report escapes user-supplied text") {
  scenario scenario_config = make_fault_free_scenario(10);
  scenario_config.backend.queues.front().name = "</title><img>{seed}";
  const std::string html = render_test_report(scenario_config, R"(<img a="b">&amp;)");
  CHECK(count_occurrences(html, "<img") == 0);
  CHECK(count_occurrences(html, "&#60;/title&#62;&#60;img&#62;{seed}") == 2);
  CHECK(count_occurrences(html, "&#60;img a=&#34;b&#34;&#62;&#38;amp;") == 1);
}

TEST_CASE("a run in which no match formed still has a report") {
  const std::string html = render_test_report(make_fault_free_scenario(1));
  CHECK(count_occurrences(html, "Median: Muster none, recipe none.") == 3);
  CHECK(count_occurrences(html, "started full</th><td>0.0%</td><td>0.0%</td>") == 1);
}

TEST_CASE("counts have thousands separators and latencies have units") {
  CHECK(format_count(999) == "999");
  CHECK(format_count(1'002'003) == "1,002,003");
  CHECK(format_latency(2'500us) == "2.5 ms");
  CHECK(format_latency(45ms) == "45 ms");
  CHECK(format_latency(1'300ms) == "1.3 s");
}

}  // namespace
}  // namespace muster::bench
