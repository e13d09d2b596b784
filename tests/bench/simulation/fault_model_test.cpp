#include <muster/bench/simulation/fault_model.hpp>

#include <set>
#include <string_view>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

TEST_CASE("the fault model table lists every field exactly once") {
  const fault_model model;
  std::set<const void*> fields;
  std::set<std::string_view> names;
  for (const model_parameter& row : get_model_parameters()) {
    names.insert(row.name);
    if (const auto* rate = std::get_if<rate_parameter>(&row.value))
      fields.insert(&(model.*rate->field));
    else
      fields.insert(&(model.*std::get<duration_parameter>(row.value)));
  }
  static_assert(sizeof(duration) == sizeof(double));
  CHECK(fields.size() == sizeof(fault_model) / sizeof(double));
  CHECK(names.size() == fields.size());
}

TEST_CASE("only the profile none has no faults") {
  CHECK(is_fault_free(make_fault_model(fault_profile::none)));
  CHECK_FALSE(is_fault_free(make_fault_model(fault_profile::typical)));
}

}  // namespace
}  // namespace muster::bench
