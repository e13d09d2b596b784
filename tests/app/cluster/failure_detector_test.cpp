#include <muster/app/cluster/failure_detector.hpp>

#include <vector>

#include "tests/catch.hpp"

namespace muster::cluster {
namespace {

using namespace std::chrono_literals;

struct detector_fixture {
  /// Records one probe per second until the result is `expected`. Returns the probe count.
  int record_probes_until(bool has_succeeded, reachability expected) {
    int probe_count = 0;
    for (; detector.get_reachability() != expected; ++probe_count) {
      REQUIRE(probe_count < 1'000);
      detector.record_probe(has_succeeded, 1s);
    }
    return probe_count;
  }

  int count_probes_until_outage() { return record_probes_until(false, reachability::unreachable); }
  int count_probes_until_recovery() { return record_probes_until(true, reachability::reachable); }

  failure_detector detector{5s};
};

TEST_CASE_METHOD(detector_fixture, "a new node is suspect until its first successful probe") {
  CHECK(detector.get_reachability() == reachability::suspect);
  detector.record_probe(false, 1s);
  CHECK(count_probes_until_recovery() == 1);
}

TEST_CASE_METHOD(detector_fixture, "a node is unreachable once its probes fail for the timeout") {
  count_probes_until_recovery();
  CHECK(count_probes_until_outage() == 5);
}

TEST_CASE_METHOD(detector_fixture, "a node is unreachable only after three probes, however slow") {
  detector.record_probe(false, 1h);
  detector.record_probe(false, 1h);
  CHECK(detector.get_reachability() == reachability::suspect);
  detector.record_probe(false, 1h);
  CHECK(detector.get_reachability() == reachability::unreachable);
}

TEST_CASE_METHOD(detector_fixture, "frequent probe failures accumulate, and rare ones do not") {
  const int failure_period = GENERATE(2, 4);
  for (int index = 1; index <= 100; ++index) detector.record_probe(index % failure_period != 0, 1s);
  CHECK(detector.get_reachability() ==
        (failure_period == 2 ? reachability::unreachable : reachability::suspect));
}

TEST_CASE_METHOD(detector_fixture, "recovery time doubles with each outage, until it is reset") {
  std::vector<int> recovery_seconds;
  for (int outage_index = 0; outage_index < 7; ++outage_index) {
    count_probes_until_outage();
    recovery_seconds.push_back(count_probes_until_recovery());
  }
  CHECK(recovery_seconds == std::vector{10, 20, 40, 80, 160, 320, 320});

  for (int second = 0; second < 600; ++second) detector.record_probe(true, 1s);
  count_probes_until_outage();
  CHECK(count_probes_until_recovery() == 10);
}

TEST_CASE_METHOD(detector_fixture, "a failed probe restarts the recovery") {
  count_probes_until_outage();
  for (int second = 0; second < 9; ++second) detector.record_probe(true, 1s);
  CHECK(detector.get_reachability() == reachability::suspect);
  CHECK(count_probes_until_outage() == 1);
  CHECK(count_probes_until_recovery() == 10);
}

}  // namespace
}  // namespace muster::cluster
