#include <muster/app/auth/api_keys.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <stdexcept>
#include <utility>

#include <sodium.h>

namespace muster {
namespace {

using key_bytes = std::array<unsigned char, 32>;

constexpr std::array<std::string_view, 4> key_kind_names{"game", "operator", "node", "metrics"};
constexpr std::size_t key_id_length = 12;
constexpr std::size_t min_key_length = 32;
constexpr std::size_t max_key_length = 256;

// The characters that RFC 6750 allows in a bearer token.
constexpr std::string_view key_characters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~+/=";

std::string to_hex(const key_bytes& bytes) {
  std::array<char, 2 * sizeof(key_bytes) + 1> hex{};
  return sodium_bin2hex(hex.data(), hex.size(), bytes.data(), bytes.size());
}

/// Keys are long and random, so a salt or a slow hash would add nothing.
}  // namespace

std::string compute_sha256(std::string_view text) {
  key_bytes hash{};
  crypto_hash_sha256(hash.data(), reinterpret_cast<const unsigned char*>(text.data()), text.size());
  return to_hex(hash);
}

std::string_view to_string(key_kind kind) {
  return key_kind_names.at(std::to_underlying(kind));
}

key_kind parse_key_kind(std::string_view name) {
  const auto* it = std::ranges::find(key_kind_names, name);
  if (it == key_kind_names.end())
    throw std::runtime_error{std::format("{:?} is not a kind of key", name)};
  return static_cast<key_kind>(it - key_kind_names.begin());
}

std::string generate_key() {
  if (sodium_init() < 0)
    throw std::runtime_error{"cannot generate a key: libsodium failed to initialize"};
  key_bytes bytes{};
  randombytes_buf(bytes.data(), bytes.size());
  return to_hex(bytes);
}

key_record make_key_record(std::string_view key, key_kind kind, universe_id universe) {
  key_record record{.hash = compute_sha256(key), .kind = kind, .universe = std::move(universe)};
  record.id = {record.hash.substr(0, key_id_length)};
  return record;
}

std::optional<std::string> validate_key(std::string_view key) {
  if (key.find_first_not_of(key_characters) != std::string_view::npos)
    return "a key is one line of letters, digits and -._~+/= in plain ASCII, with no quotes and no "
           "byte-order mark";
  if (key.size() < min_key_length || key.size() > max_key_length)
    return std::format("a key has {} to {} characters, and this one has {}", min_key_length,
                       max_key_length, key.size());
  return std::nullopt;
}

}  // namespace muster
