#include <muster/app/api/load_shedder.hpp>

#include <algorithm>
#include <vector>

#include "tests/app/api/queueing_model.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

bool is_shed(const event& search) {
  return std::get<search_request>(search).shed;
}

struct two_tenant_fixture {
  /// Submits `search_count` copies of `search`, and returns how many are shed.
  std::ptrdiff_t count_shed_searches(const std::string& universe, std::size_t search_count,
                                     const search_request& search = {}) {
    link_request request = report_events{.events = std::vector<event>(search_count, search)};
    shedder.mark_shed_searches({universe}, request);
    return std::ranges::count_if(std::get<report_events>(request).events, is_shed);
  }

  void simulate_samples(int sample_count, duration lag) {
    for (int i = 0; i < sample_count; ++i) {
      count_shed_searches("big", 100);
      count_shed_searches("small", 10);
      shedder.record_lag(lag);
    }
  }

  api::load_shedder shedder{{{.id = {"big"}}, {.id = {"small"}}}};
};

}  // namespace

TEST_CASE_METHOD(two_tenant_fixture, "a brief stall sheds no searches") {
  simulate_samples(2, 10s);
  simulate_samples(1, 0s);
  simulate_samples(2, 10s);
  CHECK(count_shed_searches("big", 1'000) == 0);
}

TEST_CASE_METHOD(
    two_tenant_fixture,
    "sustained lag sheds an increasing fraction of searches, but never all, until the lag ends") {
  simulate_samples(3, 1s);
  CHECK(count_shed_searches("big", 1'000) == 150);
  simulate_samples(100, 1s);
  CHECK(count_shed_searches("big", 1'000) == 950);
  simulate_samples(50, 0s);
  CHECK(count_shed_searches("big", 1'000) == 0);
}

TEST_CASE_METHOD(
    two_tenant_fixture,
    "a light universe is not shed, even if shedding the heavy one does not end the lag") {
  simulate_samples(100, 1s);
  CHECK(count_shed_searches("small", 100) == 0);
}

TEST_CASE_METHOD(two_tenant_fixture, "a shed universe recovers once another one causes the lag") {
  simulate_samples(100, 1s);
  for (int i = 0; i < 50; ++i) {
    count_shed_searches("small", 1'000);
    shedder.record_lag(1s);
  }
  CHECK(count_shed_searches("big", 1'000) == 0);
  CHECK(count_shed_searches("small", 1'000) == 950);
}

TEST_CASE_METHOD(two_tenant_fixture,
                 "a reload keeps admission rates, and applies a new lag limit") {
  simulate_samples(100, 1s);
  shedder = api::load_shedder{
      {{.id = {"big"}, .limits = {.lag = 1h}}, {.id = {"small"}}, {.id = {"new"}}}, &shedder};
  CHECK(count_shed_searches("big", 1'000) == 950);
  CHECK(count_shed_searches("new", 1'000) == 0);
  simulate_samples(50, 1s);
  CHECK(count_shed_searches("big", 1'000) == 0);
}

TEST_CASE("equally loaded universes converge on the sustainable share") {
  // In total 214 searches per second, of which the node can admit 44%.
  const std::size_t universe_count = GENERATE(1, 2, 3, 20);
  const duration handoff_delay = GENERATE(0s, 2s);
  CAPTURE(universe_count, handoff_delay.count());
  const model_result result = run_queueing_model(
      {.search_rates = std::vector(universe_count, 214.0 / static_cast<double>(universe_count)),
       .handoff_delay = handoff_delay});
  for (const double share : result.admitted_shares) {
    CHECK(share > 0.36);
    CHECK(share < 0.48);
  }
  CHECK(result.peak_lag < 3s);
  CHECK(result.steady_state_lag < 1s);
}

TEST_CASE("the lag stays bounded however the load is divided") {
  std::vector<double> long_tail(21, 8);
  long_tail.front() = 60;
  const auto search_rates =
      GENERATE_COPY(std::vector<double>{118, 96}, std::vector<double>{150, 64},
                    std::vector<double>{150, 150}, std::vector<double>{100, 70, 40, 4}, long_tail);
  CAPTURE(search_rates);
  const model_result result = run_queueing_model({.search_rates = search_rates});
  CHECK(result.utilization > 0.9);
  CHECK(result.steady_state_lag < 1s);
}

TEST_CASE("a light universe loses no search while heavy ones converge") {
  const auto search_rates =
      GENERATE(std::vector<double>{14, 200}, std::vector<double>{10, 100, 100});
  const model_result result = run_queueing_model({.search_rates = search_rates});
  CHECK(result.shed_counts.front() == 0);
  CHECK(result.steady_state_lag < 1s);
}

TEST_CASE("a node below its capacity sheds nothing") {
  CHECK(run_queueing_model({.search_rates = {45, 45}}).shed_counts == std::vector{0, 0});
}

TEST_CASE("reloads during an overload change nothing") {
  CHECK(run_queueing_model({.search_rates = {107, 107}, .reloads_after_each_sample = true}) ==
        run_queueing_model({.search_rates = {107, 107}}));
}

TEST_CASE_METHOD(two_tenant_fixture, "requeued and restored searches are not shed") {
  simulate_samples(100, 1s);
  CHECK(count_shed_searches("big", 100, {.waited = 1s}) == 0);
  link_request open_request =
      open_link{.snapshot = {.events = std::vector<event>(100, search_request{})}};
  shedder.mark_shed_searches({"big"}, open_request);
  CHECK(std::ranges::none_of(std::get<open_link>(open_request).snapshot.events, is_shed));
}

}  // namespace muster::testing
