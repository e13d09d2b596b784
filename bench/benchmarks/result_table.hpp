#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace muster::bench::benchmarks {

/// A bound on a measurement's value, or on its ratio to the baseline.
struct performance_target {
  enum class metric_kind { absolute, ratio };
  enum class bound_kind { upper, lower };

  metric_kind metric;
  bound_kind bound;
  double limit;
};

constexpr performance_target make_max_target(double limit) {
  return {performance_target::metric_kind::absolute, performance_target::bound_kind::upper, limit};
}
constexpr performance_target make_min_target(double limit) {
  return {performance_target::metric_kind::absolute, performance_target::bound_kind::lower, limit};
}
constexpr performance_target make_max_ratio_target(double limit) {
  return {performance_target::metric_kind::ratio, performance_target::bound_kind::upper, limit};
}
constexpr performance_target make_min_ratio_target(double limit) {
  return {performance_target::metric_kind::ratio, performance_target::bound_kind::lower, limit};
}

/// The reference value that a measurement is compared with, in the measurement's unit.
struct baseline_value {
  double value = 0;
  std::string name;
};

struct measurement {
  std::string label;
  double value = 0;
  std::string_view unit;
  std::optional<performance_target> target;
  std::optional<baseline_value> baseline;  ///< Required if `target` bounds a ratio.
};

/// Prints measurements as rows of a Markdown table as they are added.
class result_table {
 public:
  explicit result_table(std::string_view title);

  void add_row(std::string_view benchmark_name, const measurement& result);
  /// Prints how many targets were met.
  void print_summary() const;

 private:
  std::size_t target_count_ = 0;
  std::size_t met_count_ = 0;
};

}  // namespace muster::bench::benchmarks
