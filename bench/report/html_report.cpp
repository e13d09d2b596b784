#include <muster/bench/report/html_report.hpp>

#include <format>
#include <ranges>

#include <fmt/format.h>

#include <muster/bench/report/charts.hpp>
#include <muster/bench/report/summary_table.hpp>

#include "page_parts.hpp"

namespace muster::bench {
namespace {

/// The result is safe as element content and inside a double-quoted attribute.
std::string escape_html(std::string_view text) {
  constexpr std::string_view special_characters = "&<>\"";
  std::string html;
  for (const char character : text) {
    if (special_characters.contains(character))
      html += std::format("&#{};", static_cast<int>(character));
    else
      html += character;
  }
  return html;
}

std::string render_table_row(std::string_view label, std::string_view first_cell,
                             std::string_view second_cell, bool is_detail = false) {
  return std::format("<tr{}><th scope=\"row\">{}</th><td>{}</td><td>{}</td></tr>\n",
                     is_detail ? " class=\"detail\"" : "", escape_html(label),
                     escape_html(first_cell), escape_html(second_cell));
}

std::string render_summary_rows(const scenario& scenario_config,
                                const simulation_result& muster_run,
                                const simulation_result& baseline_run) {
  const std::vector<summary_cell> muster_cells =
      make_summary_cells(muster_run, scenario_config.player_count);
  const std::vector<summary_cell> baseline_cells =
      make_summary_cells(baseline_run, scenario_config.player_count);
  std::string html;
  for (const auto [muster_cell, baseline_cell] : std::views::zip(muster_cells, baseline_cells))
    html += render_table_row(muster_cell.label, muster_cell.text, baseline_cell.text,
                             muster_cell.is_detail);
  return html;
}

std::string render_invariant_rows(const violation_log& muster_violations,
                                  const violation_log& baseline_violations) {
  std::string html;
  for (std::size_t index = 0; index < common_invariant_count; ++index) {
    const auto checked_invariant = static_cast<invariant>(index);
    html += render_table_row(describe_invariant(checked_invariant),
                             format_count(muster_violations.get_count(checked_invariant)),
                             format_count(baseline_violations.get_count(checked_invariant)));
  }
  return html;
}

std::string render_fault_model_rows(const fault_model& model) {
  std::string html;
  for (const model_parameter& parameter : get_model_parameters())
    html += render_table_row(parameter.name, format_parameter_value(parameter, model),
                             parameter.description);
  return html;
}

std::string render_charts(const recording& muster_run, const recording& baseline_run) {
  std::string html;
  for (const chart& next_chart : make_charts(muster_run, baseline_run))
    html += std::format(
        "<figure><figcaption><h2>{0}</h2><p>{1} <b>{3}</b></p></figcaption>\n"
        "<div><canvas role=\"img\" aria-label=\"{0}\" data-plot=\"{2}\"></canvas></div></figure>\n",
        escape_html(next_chart.title), escape_html(next_chart.caption),
        escape_html(next_chart.plot_json), escape_html(next_chart.summary));
  return html;
}

}  // namespace

std::string render_html_report(const scenario& scenario_config, const std::string& fault_source,
                               const recording& muster_run, const recording& baseline_run) {
  return fmt::format(
      fmt::runtime(page_parts::html), fmt::arg("style", page_parts::css),
      fmt::arg("chart_js", page_parts::chart_js), fmt::arg("script", page_parts::script),
      fmt::arg("players", format_count(scenario_config.player_count)),
      fmt::arg("lobbies", format_count(scenario_config.lobby_count)),
      fmt::arg("queue", escape_html(scenario_config.get_queue().name)),
      fmt::arg("seed", scenario_config.seed), fmt::arg("fault_source", escape_html(fault_source)),
      fmt::arg("heartbeat", format_latency(scenario_config.model.baseline_heartbeat_interval)),
      fmt::arg("charts", render_charts(muster_run, baseline_run)),
      fmt::arg("summary_rows",
               render_summary_rows(scenario_config, muster_run.run, baseline_run.run)),
      fmt::arg("invariant_rows",
               render_invariant_rows(muster_run.run.violations, baseline_run.run.violations)),
      fmt::arg("fault_model_rows", render_fault_model_rows(scenario_config.model)));
}

}  // namespace muster::bench
