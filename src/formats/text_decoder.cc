#include <arrow/type.h>

#include "formats/decoder.h"
#include "formats/row_builder.h"

namespace millrace {
namespace {

class TextDecoder final : public Decoder {
 public:
  explicit TextDecoder(Decoding decoding) : decoding_(std::move(decoding)) {}

  Decoded decode(Origin origin) const override {
    RowBuilder rows(decoding_, origin.records.size());
    ColumnBuilder& column = rows.row().children().front();
    return rows.decode(std::move(origin), [&](std::string_view line) {
      if (column.kind() == Kind::bytes) {
        column.append_text(line);
      } else if (!rows.check_utf8(line)) {
        return false;
      } else if (const Parsed<void> parsed = rows.values().append_text(line, column); !parsed) {
        return rows.fail(parsed.error(), {.name = column.declared().name()}, line, column);
      }
      rows.row().end_record();
      return true;
    });
  }

 private:
  Decoding decoding_;
};

}  // namespace

std::unique_ptr<Decoder> make_text_decoder(Decoding decoding) {
  return std::make_unique<TextDecoder>(std::move(decoding));
}

}  // namespace millrace
