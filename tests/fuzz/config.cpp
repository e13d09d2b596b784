// Any input either throws a `config_error` that names the file, or yields at least one universe.

#include <muster/app/config/config.hpp>

#include <cstdint>
#include <stdexcept>
#include <string_view>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::string_view text{reinterpret_cast<const char*>(bytes), size};
  try {
    if (muster::parse_config(text, "fuzz.toml").universes.empty())
      throw std::logic_error{"parse_config returned no universes"};
  } catch (const muster::config_error& error) {
    if (!std::string_view{error.what()}.starts_with("fuzz.toml")) throw;
  }
  return 0;
}
