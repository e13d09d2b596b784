#include <muster/actors/queue/arrival_estimator.hpp>

#include <vector>

#include "tests/catch.hpp"

namespace muster {

TEST_CASE("there is no arrival estimate before the minimum number of samples") {
  arrival_estimator estimator;
  estimator.record_arrivals(std::vector<duration>(arrival_estimator::min_samples - 1, 8s));
  CHECK_FALSE(estimator.get_estimate());
  estimator.record_arrivals(std::vector<duration>{8s});
  CHECK(estimator.get_estimate().value().usual == 8s);
  CHECK(estimator.get_estimate().value().overdue_after == 14s);
}

TEST_CASE("the arrival estimate rises after a few slow arrivals, and falls once they are old") {
  arrival_estimator estimator;
  const std::vector<duration> fast_arrivals(arrival_estimator::max_samples, 4s);
  estimator.record_arrivals(fast_arrivals);
  CHECK(estimator.get_estimate().value().overdue_after < 6s);
  estimator.record_arrivals(std::vector<duration>(arrival_estimator::max_samples / 8, 20s));
  CHECK(estimator.get_estimate().value().overdue_after > 20s);
  estimator.record_arrivals(fast_arrivals);
  CHECK(estimator.get_estimate().value().overdue_after < 6s);
}

}  // namespace muster
