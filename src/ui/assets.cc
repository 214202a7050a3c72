#include "ui/assets.h"

#include <map>
#include <span>

// Every compiler that builds this has #embed, though the standard has it only from C++26.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wc23-extensions"
#endif

namespace millrace::ui {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays)
constexpr unsigned char kIndex[] = {
#embed "page/index.html"
};
constexpr unsigned char kIcon[] = {
#embed "page/icon.svg"
};
constexpr unsigned char kStyles[] = {
#embed "page/page.css"
};
constexpr unsigned char kCharts[] = {
#embed "page/charts.js"
};
constexpr unsigned char kDom[] = {
#embed "page/dom.js"
};
constexpr unsigned char kFormat[] = {
#embed "page/format.js"
};
constexpr unsigned char kGraph[] = {
#embed "page/graph.js"
};
constexpr unsigned char kLayout[] = {
#embed "page/layout.js"
};
constexpr unsigned char kLedger[] = {
#embed "page/ledger.js"
};
constexpr unsigned char kLetters[] = {
#embed "page/letters.js"
};
constexpr unsigned char kMain[] = {
#embed "page/main.js"
};
constexpr unsigned char kVerdict[] = {
#embed "page/verdict.js"
};
constexpr unsigned char kWindows[] = {
#embed "page/windows.js"
};
// NOLINTEND(modernize-avoid-c-arrays)

std::string media_type(std::string_view path) {
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  return path.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

std::optional<Response> asset_at(std::string_view path) {
  static const std::map<std::string_view, std::span<const unsigned char>> files{
      {"/", kIndex},
      {"/icon.svg", kIcon},
      {"/page.css", kStyles},
      {"/charts.js", kCharts},
      {"/dom.js", kDom},
      {"/format.js", kFormat},
      {"/graph.js", kGraph},
      {"/layout.js", kLayout},
      {"/ledger.js", kLedger},
      {"/letters.js", kLetters},
      {"/main.js", kMain},
      {"/verdict.js", kVerdict},
      {"/windows.js", kWindows},
  };
  const auto file = files.find(path);
  if (file == files.end()) return std::nullopt;
  return Response{.body = {file->second.begin(), file->second.end()}, .type = media_type(path)};
}

}  // namespace millrace::ui
