#include "ui/assets.h"

#include <algorithm>

#include "base/embedded.h"

namespace millrace::ui {

/// The folder `page`.
EmbeddedFolder page_files();

namespace {

std::string media_type(std::string_view path) {
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  return path.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

std::optional<Response> asset_at(std::string_view path) {
  if (!path.starts_with('/')) return std::nullopt;
  const EmbeddedFolder files = page_files();
  const std::string_view name = path == "/" ? "index.html" : path.substr(1);
  const auto file = std::ranges::find(files, name, &EmbeddedFile::name);
  if (file == files.end()) return std::nullopt;
  return Response{.body = std::string(file->text), .type = media_type(name)};
}

}  // namespace millrace::ui
