#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstring>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

namespace muster {

/// An immutable string that stores up to 39 bytes inline, and allocates only for longer text.
/// Nearly every message carries a few UUIDs, which are too long for `std::string`'s inline buffer.
class small_string {
 public:
  small_string() = default;
  // NOLINTBEGIN(google-explicit-constructor): it stands in for a string.
  small_string(std::string_view text) {
    if (text.size() > inline_capacity) {
      copy_to_heap(text);
    } else {
      bytes_[inline_capacity] = static_cast<char>(text.copy(bytes_.data(), inline_capacity));
    }
  }
  small_string(const std::string& text) : small_string{std::string_view{text}} {}
  small_string(const char* text) : small_string{std::string_view{text}} {}

  operator std::string_view() const { return view(); }
  operator std::string() const { return std::string{view()}; }
  // NOLINTEND(google-explicit-constructor)

  // Without the attribute, GCC stops inlining these in the actors' large unity build.
  [[gnu::always_inline]] small_string(const small_string& other) : bytes_{other.bytes_} {
    if (is_on_heap()) copy_to_heap(other);
  }
  [[gnu::always_inline]] small_string(small_string&& other) noexcept
      : bytes_{std::exchange(other.bytes_, {})} {}
  small_string& operator=(small_string other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  [[gnu::always_inline]] ~small_string() {
    if (is_on_heap()) free_heap_string();
  }

  [[nodiscard]] std::string_view view() const {
    if (is_on_heap()) return *get_heap_string();
    return {bytes_.data(), static_cast<unsigned char>(bytes_[inline_capacity])};
  }
  [[nodiscard]] bool empty() const { return bytes_[inline_capacity] == 0; }
  [[nodiscard]] std::size_t size() const { return view().size(); }
  [[nodiscard]] bool starts_with(std::string_view prefix) const {
    return view().starts_with(prefix);
  }

  [[gnu::always_inline]] friend bool operator==(const small_string& lhs, const small_string& rhs) {
    if (lhs.is_on_heap()) [[unlikely]]
      return lhs.view() == rhs.view();
    return std::memcmp(lhs.bytes_.data(), rhs.bytes_.data(), lhs.bytes_.size()) == 0;
  }
  friend std::strong_ordering operator<=>(const small_string& lhs, const small_string& rhs) {
    return lhs.view() <=> rhs.view();
  }
  friend std::size_t hash_value(const small_string& text) {
    return std::hash<std::string_view>{}(text);
  }

  friend std::string operator+(std::string lhs, const small_string& rhs) {
    return std::move(lhs.append(rhs.view()));
  }
  friend std::ostream& operator<<(std::ostream& out, const small_string& text) {
    return out << text.view();
  }

 private:
  static constexpr std::size_t inline_capacity = 39;
  static constexpr char heap_marker = inline_capacity + 1;

  [[nodiscard]] bool is_on_heap() const { return bytes_[inline_capacity] == heap_marker; }

  [[nodiscard]] const std::string* get_heap_string() const {
    const std::string* text = nullptr;
    std::memcpy(static_cast<void*>(&text), bytes_.data(), sizeof(void*));
    return text;
  }

  [[gnu::cold]] void copy_to_heap(std::string_view text) {
    const auto* copy = new std::string{text};
    std::memcpy(bytes_.data(), static_cast<const void*>(&copy), sizeof(void*));
    bytes_[inline_capacity] = heap_marker;
  }

  [[gnu::cold]] void free_heap_string() { delete get_heap_string(); }

  /// Either the zero-padded text followed by its length, or a `std::string*` with `heap_marker` in
  /// the last byte.
  alignas(void*) std::array<char, inline_capacity + 1> bytes_{};
};

}  // namespace muster

template <>
struct std::hash<muster::small_string> {
  std::size_t operator()(const muster::small_string& text) const noexcept {
    return hash_value(text);
  }
};
