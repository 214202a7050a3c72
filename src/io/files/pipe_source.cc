#include "io/files/pipe_source.h"

#include <algorithm>

#include "formats/layout.h"
#include "formats/scanner.h"
#include "graph/placement.h"
#include "io/files/file_rereader.h"
#include "io/messages/transient_source.h"

namespace millrace {
namespace {

/// The first message of each chunk has it, so that any chunk of CSV can be read by itself.
constexpr std::string_view kHeaderAttribute = "header";

class PipeSource final : public TransientSource, public FileRereader, public AtPath {
 public:
  PipeSource(std::string path, std::unique_ptr<Source> pipe,
             std::shared_ptr<const Decoding> decoding, std::shared_ptr<const std::string> header)
      : FileRereader(std::move(path), decoding),
        pipe_(std::move(pipe)),
        decoding_(std::move(decoding)),
        header_(std::move(header)) {}

  SchemaPtr schema() const override { return pipe_->schema(); }
  bool bounded() const override { return true; }
  std::string path() const override { return dynamic_cast<const AtPath&>(*pipe_).path(); }
  std::vector<Input> inputs() override { return pipe_->inputs(); }
  void open(const SourceContext& context) override { pipe_->open(context); }
  Backlog poll(Timestamp now) override { return pipe_->poll(now); }
  Chunk read(PartitionId partition) override { return pipe_->read(partition); }
  std::string snapshot() override { return pipe_->snapshot(); }

  std::shared_ptr<const Messages> messages_of(const Decoded& chunk) const override {
    const Origin& origin = chunk.origin;
    const auto messages = std::make_shared<Messages>();
    messages->source = origin.source;
    std::size_t bytes = header_->size();
    for (const Origin::Record& record : origin.records) bytes += record.raw.size();
    messages->reserve(origin.records.size(), bytes / (origin.records.size() + 1), 2 * bytes);
    for (const Origin::Record& record : origin.records) {
      Messages::Message& added = messages->add();
      added.payload = messages->keep(record.raw);
      added.position = origin.first_position + record.position;
      if (messages->size() == 1 && !header_->empty()) {
        messages->add_attribute(kHeaderAttribute, *header_);
      }
    }
    return messages;
  }

  Decoded decode(Messages messages) const override {
    messages.keep(std::string(kRecordPadding, ' '));
    const auto kept = std::make_shared<const Messages>(std::move(messages));
    Origin origin{.source = kept->source, .storage = kept};
    for (std::size_t index = 0; index < kept->size(); ++index) {
      const Messages::Message& record = (*kept)[index];
      origin.records.push_back(
          {kept->view(record.payload.value_or(Messages::Slice{})), record.position});
    }
    const Layout layout =
        decoding_->options.format == RecordFormat::csv ? csv_layout(*kept) : Layout{};
    return make_decoder(*decoding_, layout)->decode(std::move(origin));
  }

  std::size_t envelope_of(std::size_t /*index*/) const override { return 0; }

 private:
  Layout csv_layout(const Messages& messages) const {
    constexpr std::size_t kSample = 100;
    const std::string head = piped_text(messages, kSample);
    const ReadOptions& options = decoding_->options;
    return find_layout({messages.source, head, /*complete=*/true}, options,
                       decoding_->inferred ? nullptr : options.schema.get())
        .value_or(Layout{});
  }

  std::unique_ptr<Source> pipe_;
  std::shared_ptr<const Decoding> decoding_;
  std::shared_ptr<const std::string> header_;
};

}  // namespace

std::string piped_text(const Messages& chunk, std::size_t most_records) {
  // The mark says that it is UTF-8 by now, whatever `encoding` the source declares.
  std::string text(kByteOrderMark);
  if (chunk.size() > 0) text += without_bom(chunk.attribute(0, kHeaderAttribute).value_or(""));
  const char line_end = text.ends_with('\r') ? '\r' : '\n';
  for (std::size_t index = 0; index < std::min(chunk.size(), most_records); ++index) {
    text += chunk.view(chunk[index].payload.value_or(Messages::Slice{}));
    text += line_end;
  }
  return text;
}

std::unique_ptr<Source> make_pipe_source(std::string path, std::unique_ptr<Source> pipe,
                                         std::shared_ptr<const Decoding> decoding,
                                         std::shared_ptr<const std::string> header) {
  return std::make_unique<PipeSource>(std::move(path), std::move(pipe), std::move(decoding),
                                      std::move(header));
}

}  // namespace millrace
