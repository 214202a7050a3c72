#include "io/reruns/input_names.h"

#include <algorithm>
#include <filesystem>
#include <span>

#include <fnmatch.h>

namespace millrace {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> parts_of(const std::string& path) {
  std::vector<std::string> parts;
  for (const fs::path& part : fs::path(normal_path(path))) {
    if (!part.empty() && part != ".") parts.push_back(part);
  }
  return parts;
}

bool matches(std::span<const std::string> glob, std::span<const std::string> names) {
  if (glob.empty() || names.empty()) return glob.empty() && names.empty();
  const bool fits = glob.front() == names.front() ||
                    fnmatch(glob.front().c_str(), names.front().c_str(), FNM_PERIOD) == 0;
  if (glob.front() != "**") return fits && matches(glob.subspan(1), names.subspan(1));
  return matches(glob.subspan(1), names) || (fits && matches(glob, names.subspan(1)));
}

}  // namespace

std::string normal_path(const std::string& path) {
  const fs::path here = fs::current_path();
  return (here / path).lexically_normal().lexically_proximate(here);
}

std::string_view unpacked_name(std::string_view path) {
  return path.ends_with(".gz") || path.ends_with(".zst") ? path.substr(0, path.rfind('.')) : path;
}

std::string lasting_name(std::string_view path) {
  return normal_path(std::string(unpacked_name(path)));
}

bool path_covers(const std::string& path, const std::string& file) {
  std::vector<std::string> glob = parts_of(path);
  const std::vector<std::string> names = parts_of(file);
  if (path.ends_with("**")) glob.emplace_back("*");
  if (matches(glob, names)) return true;
  glob.emplace_back("[!_]*");
  return path.find_first_of("*?[") == std::string::npos && matches(glob, names);
}

bool watches_files(const SinkContext& run) {
  return std::ranges::contains(run.inputs, std::string_view(kWatchedPath), &Input::fingerprint);
}

}  // namespace millrace
