#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <muster/bench/load_test/load_test.hpp>

namespace boost::json {
class object;
}

namespace muster::cli {

/// Summarizes load shedding, peak memory and the recovery from injected faults. `format_row`
/// formats each line.
[[nodiscard]] std::string format_load_test_rows(
    const bench::backend_measurements& backend,
    const std::function<std::string(std::string_view label, const std::string& text)>& format_row);

/// Adds the load test's counters, injected faults and resource samples to `json`.
void add_load_test_fields(const bench::backend_measurements& backend, boost::json::object& json);

}  // namespace muster::cli
