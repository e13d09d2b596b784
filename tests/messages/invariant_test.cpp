#include <muster/messages/support/invariant.hpp>

#include <map>
#include <memory>
#include <string>

#include "tests/catch.hpp"

namespace muster {

TEST_CASE("a violated invariant throws with its file name, line and expectation") {
  CHECK_NOTHROW(check_invariant(true, "the roster is loaded"));

  const std::string line = std::to_string(__LINE__ + 1);
  const auto violate = [] { check_invariant(false, "the roster is loaded"); };
  CHECK_THROWS_AS(violate(), invariant_error);
  CHECK_THROWS_WITH(violate(),
                    "invariant violated at invariant_test.cpp:" + line + ": the roster is loaded");
}

TEST_CASE("extract_existing moves a value out, and throws for a missing key") {
  std::map<int, std::unique_ptr<int>> values;
  values[1] = std::make_unique<int>(10);
  values[2] = std::make_unique<int>(20);

  CHECK(*extract_existing(values, 1) == 10);
  CHECK_THROWS_AS(extract_existing(values, 1), invariant_error);
  CHECK(values.size() == 1);
}

}  // namespace muster
