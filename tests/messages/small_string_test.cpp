#include <muster/messages/support/small_string.hpp>

#include <set>

#include <muster/messages/support/uuid.hpp>

#include "tests/catch.hpp"

namespace muster {
namespace {

TEST_CASE("a small_string of any length keeps its value when copied or moved") {
  const auto length = GENERATE(0U, 1U, 36U, 39U, 40U, 128U);
  const std::string text(length, 'x');
  small_string original{text};
  small_string copy = original;
  const small_string moved = std::move(original);
  CHECK(copy.view() == text);
  CHECK(moved.view() == text);
  CHECK(moved.empty() == (length == 0));

  const auto replacement = GENERATE(std::string{"short"}, std::string(64, 'y'));
  copy = replacement;
  CHECK(copy.view() == replacement);
  CHECK(moved.view() == text);
}

TEST_CASE("a small_string compares and hashes like std::string") {
  const std::vector<std::string> texts{"",
                                       {"\0", 1},
                                       "a",
                                       {"a\0", 2},
                                       "b",
                                       "\xC3\xA9",
                                       std::string(39, 'a'),
                                       std::string(40, 'a'),
                                       std::string(40, 'a') + 'b'};
  for (const std::string& lhs : texts) {
    for (const std::string& rhs : texts) {
      CHECK((small_string{lhs} == small_string{rhs}) == (lhs == rhs));
      CHECK((small_string{lhs} < small_string{rhs}) == (lhs < rhs));
    }
    CHECK(hash_value(small_string{lhs}) == std::hash<std::string>{}(lhs));
  }
}

TEST_CASE("a UUID has Roblox's format and depends on 120 of its random bits") {
  std::set<small_string> distinct_uuids;
  for (unsigned bit = 0; bit < 64; ++bit)
    distinct_uuids.insert({make_uuid({1ULL << bit, 0}), make_uuid({0, 1ULL << bit})});
  distinct_uuids.erase(make_uuid({0, 0}));
  CHECK(distinct_uuids.size() == 120);
  CHECK(make_uuid({~0ULL, ~0ULL}).view() == "FFFFFFFF-FFFF-4FFF-8FFF-FFFFFFFFFFFF");
}

}  // namespace
}  // namespace muster
