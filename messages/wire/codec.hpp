#pragma once

// A codec declares a value's JSON representation once, for both directions:
//
// `void read(const json_cursor& input, T& value) const;` throws `decode_error`.
// `void write(json::value& output, const T& value) const;`
//
// This file has the combinators that build codecs from other codecs. Private to wire/.

#include <algorithm>
#include <array>
#include <bitset>
#include <cstddef>
#include <format>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include <boost/json/serialize.hpp>

#include <muster/messages/wire/json.hpp>

namespace muster::wire {

/// Reads the fields of one JSON object. `field_writer` has the same `map_*` functions, so one
/// generic lambda describes both directions.
class field_reader {
 public:
  explicit field_reader(const json_cursor& input) : input_{input}, object_{input.as_object()} {
    if (object_.size() > max_fields)
      input.throw_error(error_code::over_limit, "has too many fields");
  }

  void map_required(std::string_view key, auto& field, const auto& codec) {
    const json::value* value = consume_field(key);
    if (!value)
      input_.get_member(key, input_.get_value())
          .throw_error(error_code::missing_field, "is missing");
    codec.read(input_.get_member(key, *value), field);
  }

  /// Maps a field that may be missing. The writer omits it when it is empty, zero or false.
  void map_optional(std::string_view key, auto& field, const auto& codec) {
    if (const json::value* value = consume_field(key))
      codec.read(input_.get_member(key, *value), field);
  }

  template <class T>
  void map_optional(std::string_view key, std::optional<T>& field, const auto& codec) {
    if (const json::value* value = consume_field(key))
      codec.read(input_.get_member(key, *value), field.emplace());
  }

  /// Maps a field that may be missing, but that the writer always writes.
  void map_defaulted(std::string_view key, auto& field, const auto& codec) {
    map_optional(key, field, codec);
  }

  /// Accepts a field without reading it. The writer never writes it.
  void ignore_field(std::string_view key) { consume_field(key); }

  /// Throws for any unconsumed field, unless the input is lenient. Otherwise a misspelled field
  /// would silently take its default.
  void reject_unknown_fields() const {
    if (input_.is_lenient()) return;
    std::size_t index = 0;
    for (const auto& field : object_)
      if (!consumed_[index++])
        input_.get_member(field.key(), field.value())
            .throw_error(error_code::unknown_field, "is not known");
  }

 private:
  static constexpr std::size_t max_fields = 64;

  const json::value* consume_field(std::string_view key) {
    const auto* it = object_.find(key);
    if (it == object_.end()) return nullptr;
    consumed_[it - object_.begin()] = true;
    return it->value().is_null() ? nullptr : &it->value();
  }

  const json_cursor& input_;
  const json::object& object_;
  std::bitset<max_fields> consumed_;
};

class field_writer {
 public:
  explicit field_writer(json::value& output) : object_{output.emplace_object()} {
    object_.reserve(initial_capacity);
  }

  void map_required(std::string_view key, const auto& field, const auto& codec) {
    codec.write(object_[key], field);
  }

  template <class T>
  void map_optional(std::string_view key, const T& field, const auto& codec) {
    if constexpr (requires { field.empty(); }) {
      if (!field.empty()) map_required(key, field, codec);
    } else {
      if (field != T{}) map_required(key, field, codec);
    }
  }

  template <class T>
  void map_optional(std::string_view key, const std::optional<T>& field, const auto& codec) {
    if (field) map_required(key, *field, codec);
  }

  void map_defaulted(std::string_view key, const auto& field, const auto& codec) {
    map_required(key, field, codec);
  }

  void ignore_field(std::string_view /*key*/) {}

 private:
  static constexpr std::size_t initial_capacity = 4;

  json::object& object_;
};

/// The codec of a JSON object. `map_fields(mapper, value)` declares each field of `value`, where
/// `mapper` is a `field_reader` or a `field_writer`.
template <class FieldMapper>
class object_codec {
 public:
  constexpr explicit object_codec(FieldMapper map_fields) : map_fields_{map_fields} {}

  void read(const json_cursor& input, auto& value) const {
    field_reader reader{input};
    map_fields_(reader, value);
    reader.reject_unknown_fields();
  }

  void write(json::value& output, const auto& value) const {
    field_writer writer{output};
    map_fields_(writer, value);
  }

 private:
  FieldMapper map_fields_;
};

inline constexpr std::size_t unlimited = -1;

inline void validate_entry_count(const json_cursor& input, std::size_t size, std::size_t max_size) {
  if (size > max_size)
    input.throw_error(error_code::over_limit, std::format("has more than {} entries", max_size));
}

template <class ElementCodec>
class list_codec {
 public:
  constexpr list_codec(ElementCodec element_codec, std::size_t max_size)
      : element_codec_{std::move(element_codec)}, max_size_{max_size} {}

  template <class T>
  void read(const json_cursor& input, std::vector<T>& values) const {
    const std::size_t size = input.as_array().size();
    validate_entry_count(input, size, max_size_);
    values.resize(size);
    for (std::size_t i = 0; i < size; ++i) element_codec_.read(input.get_element(i), values[i]);
  }

  template <class T>
  void write(json::value& output, const std::vector<T>& values) const {
    json::array& list = output.emplace_array();
    list.reserve(values.size());
    for (const T& value : values) element_codec_.write(list.emplace_back(nullptr), value);
  }

 private:
  ElementCodec element_codec_;
  std::size_t max_size_;
};

/// Wraps a codec, and calls `validate(input, value)` after each read.
template <class Codec, class Validator>
class validated_codec {
 public:
  constexpr validated_codec(Codec codec, Validator validate) : codec_{codec}, validate_{validate} {}

  void read(const json_cursor& input, auto& value) const {
    codec_.read(input, value);
    validate_(input, std::as_const(value));
  }

  void write(json::value& output, const auto& value) const { codec_.write(output, value); }

 private:
  Codec codec_;
  Validator validate_;
};

constexpr auto require_non_empty(auto codec) {
  return validated_codec{codec, [](const json_cursor& input, const auto& value) {
                           if (value.empty())
                             input.throw_error(error_code::bad_value, "must not be empty");
                         }};
}

/// Encodes an enum as a string.
template <class Enum, std::size_t Size>
struct enum_codec {
  std::array<std::pair<Enum, std::string_view>, Size> names;

  [[nodiscard]] std::optional<Enum> find(std::string_view name) const {
    for (const auto& entry : names)
      if (entry.second == name) return entry.first;
    return std::nullopt;
  }

  [[nodiscard]] std::string_view get_name(Enum value) const {
    return names.at(static_cast<std::size_t>(value)).second;
  }

  void read(const json_cursor& input, Enum& value) const {
    const std::optional<Enum> parsed = find(input.as_string());
    if (!parsed) input.throw_error(error_code::bad_value, "must be one of: " + join_names());
    value = *parsed;
  }

  void write(json::value& output, Enum value) const { output = get_name(value); }

  [[nodiscard]] std::string join_names() const {
    std::string list;
    for (const auto& entry : names) list.append(list.empty() ? "" : ", ").append(entry.second);
    return list;
  }
};

/// `names` must list the enumerators in declaration order; otherwise compilation fails.
template <class Enum, std::size_t Size>
consteval enum_codec<Enum, Size> make_enum_codec(
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): only an array deduces its size from braces.
    const std::pair<Enum, std::string_view> (&names)[Size]) {
  for (std::size_t i = 0; i < Size; ++i)
    if (static_cast<std::size_t>(names[i].first) != i)
      throw std::logic_error{"`names` is not in enumerator order"};
  return {std::to_array(names)};
}

/// An enum whose unknown names decode as `fallback` if the input is lenient.
template <class Enum, std::size_t Size>
struct extensible_enum_codec {
  enum_codec<Enum, Size> known_names;
  Enum fallback;

  void read(const json_cursor& input, Enum& value) const {
    if (input.is_lenient())
      value = known_names.find(input.as_string()).value_or(fallback);
    else
      known_names.read(input, value);
  }

  void write(json::value& output, Enum value) const { known_names.write(output, value); }
};

/// One alternative of a variant: a JSON object whose `type` field equals `name`.
template <class T, class FieldMapper>
struct variant_alternative {
  using type = T;
  std::string_view name;
  FieldMapper map_fields;
};

template <class T, class FieldMapper>
constexpr variant_alternative<T, FieldMapper> make_alternative(std::string_view name,
                                                               FieldMapper map_fields) {
  return {name, map_fields};
}

/// The codec of a variant. It takes one `make_alternative` result per alternative, in order.
template <class... Alternatives>
class variant_codec {
 public:
  using variant = std::variant<typename Alternatives::type...>;

  constexpr explicit variant_codec(Alternatives... alternatives)
      : names_{alternatives.name...}, alternatives_{alternatives...} {}

  void read(const json_cursor& input, variant& value) const {
    field_reader reader{input};
    std::size_t index = 0;
    reader.map_required("type", index, type_name_codec{names_});
    visit_alternative(index, [&]<class T, class FieldMapper>(
                                 const variant_alternative<T, FieldMapper>& selected) {
      selected.map_fields(reader, value.template emplace<T>());
    });
    reader.reject_unknown_fields();
  }

  void write(json::value& output, const variant& value) const {
    field_writer writer{output};
    writer.map_required("type", value.index(), type_name_codec{names_});
    visit_alternative(value.index(), [&]<class T, class FieldMapper>(
                                         const variant_alternative<T, FieldMapper>& selected) {
      selected.map_fields(writer, std::get<T>(value));
    });
  }

 private:
  using name_array = std::array<std::string_view, sizeof...(Alternatives)>;

  struct type_name_codec {
    const name_array& type_names;

    void read(const json_cursor& input, std::size_t& index) const {
      index = std::ranges::find(type_names, input.as_string()) - type_names.begin();
      if (index == type_names.size())
        input.throw_error(error_code::bad_value, "is not a known type");
    }

    void write(json::value& output, std::size_t index) const { output = type_names[index]; }
  };

  void visit_alternative(std::size_t index, const auto& callback) const {
    std::apply(
        [&](const auto&... candidate) { ((index-- == 0 ? callback(candidate) : void()), ...); },
        alternatives_);
  }

  name_array names_;
  std::tuple<Alternatives...> alternatives_;
};

template <class T>
T decode(std::string_view text, const auto& codec) {
  arena document_arena;
  const json::value document = parse_json(text, document_arena.get_storage());
  T value;
  codec.read(json_cursor{document}, value);
  return value;
}

std::string encode(const auto& value, const auto& codec) {
  arena document_arena;
  json::value document(document_arena.get_storage());
  codec.write(document, value);
  return json::serialize(document);
}

}  // namespace muster::wire
