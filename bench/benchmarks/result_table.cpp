#include <muster/bench/benchmarks/result_table.hpp>

#include <cmath>
#include <cstdio>
#include <format>
#include <print>

#include <muster/bench/report/summary_table.hpp>

namespace muster::bench::benchmarks {
namespace {

std::string format_amount(double value, std::string_view unit) {
  const int digits = unit == "%" && value > 90 ? 4 : 3;  // Avoids rounding 99.96% to 100%.
  const std::string number = value >= 999.5 && std::isfinite(value)
                                 ? format_count(static_cast<std::size_t>(std::llround(value)))
                                 : std::format("{:.{}g}", value, digits);
  const bool omit_space = unit.empty() || unit == "%" || unit == "×";
  return std::format("{}{}{}", number, omit_space ? "" : " ", unit);
}

double get_baseline_ratio(const measurement& result) {
  return result.value / result.baseline.value().value;
}

bool meets_target(const measurement& result, const performance_target& target) {
  const double value = target.metric == performance_target::metric_kind::ratio
                           ? get_baseline_ratio(result)
                           : result.value;
  return target.bound == performance_target::bound_kind::upper ? value <= target.limit
                                                               : value >= target.limit;
}

std::string format_target(const performance_target& target, std::string_view unit) {
  return (target.bound == performance_target::bound_kind::upper ? "≤ " : "≥ ") +
         format_amount(target.limit,
                       target.metric == performance_target::metric_kind::ratio ? "×" : unit);
}

}  // namespace

result_table::result_table(std::string_view title) {
  std::println("\n## {}\n\n| Benchmark | Measurement | Value | Baseline | Ratio | Target | Met |",
               title);
  std::println("|---|---|---|---|---|---|---|");
  std::fflush(stdout);
}

void result_table::add_row(std::string_view benchmark_name, const measurement& result) {
  std::string baseline_cells = "|";
  if (result.baseline)
    baseline_cells = std::format(
        "{}, {} | {}", format_amount(result.baseline->value, result.unit), result.baseline->name,
        result.baseline->value > 0 ? format_amount(get_baseline_ratio(result), "×") : "");
  std::string target_cells = "|";
  if (result.target) {
    const bool is_met = meets_target(result, *result.target);
    target_cells = std::format("{} | {}", format_target(*result.target, result.unit),
                               is_met ? "yes" : "**no**");
    ++target_count_;
    if (is_met) ++met_count_;
  }
  std::println("| `{}` | {} | {} | {} | {} |", benchmark_name, result.label,
               format_amount(result.value, result.unit), baseline_cells, target_cells);
  std::fflush(stdout);
}

void result_table::print_summary() const {
  std::println("\nTargets met: {} of {}.", met_count_, target_count_);
}

}  // namespace muster::bench::benchmarks
