#include "io/messages/message_decoder.h"

#include <algorithm>
#include <array>

#include <arrow/array/util.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "data/json_text.h"
#include "formats/framer.h"
#include "formats/row_builder.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

/// Milliseconds since 1970, or RFC 3339, as in Beam.
std::optional<Timestamp> parse_time(std::string_view text, TimeParser& times) {
  constexpr std::int64_t kMostMillis = std::int64_t{1} << 50;
  if (const std::optional<std::int64_t> millis = parse_plain_integer(text)) {
    const Timestamp time(std::chrono::milliseconds(std::clamp(*millis, -kMostMillis, kMostMillis)));
    return is_ordinary_time(time) ? std::optional(time) : std::nullopt;
  }
  const Parsed<Timestamp> time = times.timestamp(text);
  return time ? std::optional(*time) : std::nullopt;
}

arrow::FieldVector envelope_of(const EnvelopeFields& names) {
  arrow::FieldVector fields;
  const auto add = [&](const std::string& name, const TypePtr& type) {
    if (!name.empty()) fields.push_back(arrow::field(name, type));
  };
  add(names.key, arrow::utf8());
  for (const std::string& name : names.attributes)
    fields.push_back(arrow::field(name, arrow::utf8()));
  add(names.attributes_map, arrow::utf8());
  add(names.publish_time, timestamp_type());
  return fields;
}

/// Builds the columns of envelope_of(), and the event times, for one batch.
class EnvelopeReader {
 public:
  EnvelopeReader(const MessageReading& options, const Messages& messages)
      : options_(options), messages_(messages), times_({}) {
    for (const auto& field : envelope_of(options.fields)) {
      columns.emplace_back(field, messages.size());
    }
  }

  /// Adds a row, or else says what is wrong with the message.
  std::optional<std::string> read(std::size_t index) {
    const Messages::Message& sent = messages_[index];
    const EnvelopeFields& fields = options_.fields;
    problem_.reset();
    next_ = 0;
    if (!fields.key.empty()) {
      add_text(sent.key.transform([&](Messages::Slice key) { return messages_.view(key); }));
    }
    for (const std::string& name : fields.attributes) add_text(messages_.attribute(index, name));
    if (!fields.attributes_map.empty()) add_text(attributes_as_json(index));
    if (!fields.publish_time.empty()) {
      ColumnBuilder& column = columns[next_];
      sent.published ? column.append(*sent.published) : column.append_null();
    }
    if (options_.dated) event_times.push_back(time_of(index));

    if (problem_) {
      for (ColumnBuilder& column : columns) column.truncate(rows_);
      if (options_.dated) event_times.pop_back();
    } else {
      ++rows_;
    }
    return problem_;
  }

  std::vector<ColumnBuilder> columns;
  std::vector<Timestamp> event_times;

 private:
  void add_text(std::optional<std::string_view> text) {
    ColumnBuilder& column = columns[next_++];
    if (text && !is_utf8(*text)) {
      problem_ = message("the value of `{}` is not UTF-8", column.declared().name());
    }
    text ? column.append_text(*text) : column.append_null();
  }

  std::string_view attributes_as_json(std::size_t index) {
    json_ = "{";
    for (const auto& [name, value] : messages_.attributes(index)) {
      if (json_.size() > 1) json_ += ',';
      write_json_string(messages_.view(name), json_);
      write_json_string(messages_.view(value), json_ += ':');
    }
    return json_ += '}';
  }

  Timestamp time_of(std::size_t index) {
    const std::string& name = options_.timestamp_attribute;
    if (name.empty()) return messages_[index].published.value_or(messages_.arrival);
    const std::optional<std::string_view> text = messages_.attribute(index, name);
    const std::optional<Timestamp> time = text ? parse_time(*text, times_) : std::nullopt;
    if (time) return *time;
    problem_ = text ? message(
                          "the attribute `{}` is `{}`, which is neither milliseconds since "
                          "1970 nor an RFC 3339 time",
                          name, *text)
                    : message("the attribute `{}`, which holds the event time, is missing", name);
    return {};
  }

  const MessageReading& options_;
  const Messages& messages_;
  TimeParser times_;
  std::uint32_t rows_ = 0;
  std::size_t next_ = 0;
  std::optional<std::string> problem_;
  std::string json_;
};

}  // namespace

MessageDecoder::MessageDecoder(MessageReading options)
    : options_(std::move(options)), payloads_(options_.format, options_.read) {
  arrow::FieldVector fields = payloads_.schema->fields();
  for (const auto& field : envelope_of(options_.fields)) {
    if (std::ranges::contains(fields, field->name(), &arrow::Field::name)) {
      throw PipelineError(
          message("the source adds a field `{}`, and the rows have one already", field->name()),
          field->name());
    }
    fields.push_back(field);
  }
  schema_ = arrow::schema(std::move(fields));
}

Decoded MessageDecoder::decode(Messages messages) const {
  constexpr std::array<char, kRecordPadding> kPadding{};
  messages.keep({kPadding.data(), kPadding.size()});
  const auto kept = std::make_shared<const Messages>(std::move(messages));
  const bool is_csv = options_.format.syntax == PayloadFormat::Syntax::csv;

  Origin origin{.source = kept->source, .storage = kept};
  origin.records.reserve(kept->size());
  for (std::size_t index = 0; index < kept->size(); ++index) {
    const Messages::Message& each = (*kept)[index];
    if (!each.payload) continue;
    const std::string_view payload = kept->view(*each.payload);
    origin.records.push_back({is_csv ? without_line_end(payload) : payload, each.position});
  }

  const std::int64_t tombstones = std::ssize(*kept) - std::ssize(origin.records);
  Decoded decoded = payloads_.decoder->decode(std::move(origin));
  decoded.counts.insert_range(kept->counts);
  if (tombstones > 0) decoded.counts["tombstones"] = tombstones;
  if (options_.dated || schema_->num_fields() > payloads_.schema->num_fields()) {
    add_envelopes(*kept, decoded);
  }
  return decoded;
}

std::optional<Decoded> MessageDecoder::decode_payloads(Origin payloads) const {
  if (schema_->num_fields() > payloads_.schema->num_fields()) return std::nullopt;
  return payloads_.decoder->decode(std::move(payloads));
}

void MessageDecoder::add_envelopes(const Messages& messages, Decoded& decoded) const {
  EnvelopeReader reader(options_, messages);
  Rows rows;
  std::vector<RecordId> records;
  std::size_t index = 0;
  for (RowId row = 0; row < decoded.records.size(); ++row) {
    const RecordId record = decoded.records[row];
    while (messages[index].position != decoded.origin.records[record].position) ++index;
    if (std::optional<std::string> problem = reader.read(index)) {
      decoded.failures.push_back({record, Failure::invalid, *std::move(problem)});
    } else {
      rows.push_back(row);
      records.push_back(record);
    }
  }
  arrow::ArrayVector columns = decoded.columns->columns();
  if (rows.size() < decoded.records.size()) {
    for (ArrayPtr& column : columns) column = take(column, rows);
    std::ranges::sort(decoded.failures, {}, &Rejection::row);
  }
  for (ColumnBuilder& column : reader.columns) columns.push_back(arrow::MakeArray(column.finish()));
  decoded.columns = arrow::RecordBatch::Make(schema_, std::ssize(rows), std::move(columns));
  decoded.records = std::move(records);
  decoded.event_times = std::move(reader.event_times);
}

}  // namespace millrace
