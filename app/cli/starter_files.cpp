#include <muster/app/cli/starter_files.hpp>

#include <format>
#include <string_view>

namespace muster::cli {
namespace {

std::string escape_xml(std::string_view text) {
  std::string escaped;
  for (const char character : text) {
    if (character == '&') {
      escaped += "&amp;";
    } else if (character == '<') {
      escaped += "&lt;";
    } else if (character == '>') {
      escaped += "&gt;";
    } else {
      escaped += character;
    }
  }
  return escaped;
}

/// Formats `script` as an item of Roblox's XML model format, with the class and name that Rojo
/// would give it. `children` is the XML of the nested items.
std::string format_script_item(const starter_file& script, std::string_view children = {}) {
  const std::filesystem::path stem = script.path.stem();
  const std::string class_name = stem.extension() == ".server" ? "Script" : "ModuleScript";
  const std::string name = stem == "init" ? script.path.parent_path() : stem.stem();

  return std::format(R"(<Item class="{0}" referent="{1}">
<Properties>
<string name="Name">{1}</string>
<ProtectedString name="Source">{2}</ProtectedString>
</Properties>
{3}</Item>
)",
                     class_name, name, escape_xml(script.text), children);
}

std::string format_model(const std::string& items) {
  return "<roblox version=\"4\">\n" + items + "</roblox>\n";
}

bool is_in_starter_model(const std::filesystem::path& path) {
  return path == "MusterSettings.luau" ||
         (path.parent_path() == "examples/first-match" && path.stem().extension() == ".server");
}

}  // namespace

bool starter_file::is_connector() const {
  return path.parent_path() == connector_directory || path == "Muster.rbxmx";
}

std::vector<starter_file> get_starter_files() {
  std::vector<starter_file> files{
#include "starter.inc"
  };

  starter_file root_module;
  std::string module_items;
  std::string starter_items;
  for (const starter_file& file : files) {
    if (file.path == "Muster/init.luau") {
      root_module = file;
    } else if (file.is_connector()) {
      module_items += format_script_item(file);
    } else if (is_in_starter_model(file.path)) {
      starter_items += format_script_item(file);
    }
  }
  files.push_back({"Muster.rbxmx", format_model(format_script_item(root_module, module_items))});
  files.push_back({"Starter.rbxmx", format_model(starter_items)});
  return files;
}

}  // namespace muster::cli
