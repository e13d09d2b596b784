#include <muster/messages/wire/overrides.hpp>

#include <muster/messages/wire/common_codecs.hpp>

namespace muster::wire {
namespace {

constexpr object_codec queue_pause_codec{
    [](auto& mapper, auto& pause) { mapper.map_required("queue", pause.queue, codecs::id_codec); }};

constexpr validated_codec server_drain_codec{
    object_codec{[](auto& mapper, auto& drain) {
      mapper.map_optional("version", drain.version, codecs::id_or_empty_codec);
      mapper.map_optional("place", drain.place, codecs::place_id_codec);
      mapper.map_optional("server", drain.server, codecs::id_codec);
    }},
    [](const json_cursor& input, const server_drain& drain) {
      if (drain == server_drain{})
        input.throw_error(error_code::missing_field, "must name a version, a place or a server");
    }};

}  // namespace

std::string encode_override(const operator_override& value) {
  if (const auto* pause = std::get_if<queue_pause>(&value))
    return encode(*pause, queue_pause_codec);
  return encode(std::get<server_drain>(value), server_drain_codec);
}

operator_override decode_pause(std::string_view text) {
  return decode<queue_pause>(text, queue_pause_codec);
}

operator_override decode_drain(std::string_view text) {
  return decode<server_drain>(text, server_drain_codec);
}

operator_override decode_override(std::string_view text) {
  return text.starts_with(R"({"queue")") ? decode_pause(text) : decode_drain(text);
}

}  // namespace muster::wire
