#include "io/files/file_sink.h"

#include <optional>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "base/text.h"
#include "formats/line_encoder.h"
#include "formats/parquet_writer.h"
#include "graph/placement.h"
#include "graph/rewritable.h"
#include "host/disk.h"
#include "host/status.h"
#include "io/files/bucket.h"
#include "io/files/console_sink.h"
#include "io/files/letter_files.h"
#include "io/files/output_files.h"
#include "io/spool/encoded_bytes.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

/// Stages one file for each epoch that has rows.
class FileSink final : public RewritableSink, public LetterFiles, public AtPath {
 public:
  FileSink(FileSinkOptions options, SchemaPtr schema)
      : LetterFiles(options.path, options.encoding),
        options_(std::move(options)),
        schema_(std::move(schema)),
        names_(options_.path, options_.encoding.format) {
    if (options_.encoding.format == OutputFormat::parquet) {
      ParquetWriter::check(*schema_, options_.encoding.compression);
    } else {
      lines_.emplace(options_.encoding, *schema_);
    }
  }

  std::string path() const override { return options_.path; }

  std::string describe() const override {
    return message("files {}, {}", names_.pattern(), name_of(options_.write_disposition));
  }

  void rewrite(const Rewrite& rewrite) override {
    options_.write_disposition = WriteDisposition::rewrite;
    rewritten_rows_ = rewrite.rows;
    if (files_) files_->confine_rewrite(rewritten_rows_);
  }

  std::optional<Difference> preview(std::span<const Committable> epochs) override {
    return files_->preview(epochs, options_.encoding);
  }

  void open(const SinkContext& context) override {
    if (context.dead_letters && options_.encoding.spreadsheet) {
      throw PipelineError(
          "dead letters are kept exact, to be retried. Leave out `spreadsheet`, and export them "
          "with `millrace sql --format spreadsheet`.",
          "spreadsheet");
    }
    if (!rewritten_rows_.empty()) check_range(context);
    files_.emplace(names_, options_.write_disposition, context).confine_rewrite(rewritten_rows_);
    disk_ = context.disk;
    epoch_ = context.next_epoch;
    dead_letters_ = context.dead_letters;
    begun_ = files_->had_begun();
    has_files_ = files_->has_rows();
  }

  Destination& destination() override { return *files_; }

  Batch encode(const Batch& batch) const override {
    if (!lines_) return batch.dense();
    return carry_bytes(arrow::Buffer::FromString(lines_->encode(batch)), batch.size());
  }

  void write(const Batch& encoded) override {
    if (!file_) start_file();
    if (lines_) {
      must(file_->Write(carried_bytes(*encoded.columns)));
    } else {
      parquet_->write(*encoded.columns);
    }
    rows_ += encoded.size();
  }

  // Readers expect a file, with its header or schema, even from a run that has no rows. Beside
  // other files, one with a header alone would mislead those that guess the types.
  void end_input() override {
    is_ending_ = !dead_letters_;
    if (!has_files_ && !dead_letters_) start_file();
  }

  std::optional<Prepared> prepare(Epoch epoch) override {
    const bool is_first = !std::exchange(begun_, true);
    const bool is_last = std::exchange(is_ending_, false);
    epoch_ = epoch + 1;
    if (!file_ && !is_first && !is_last) return std::nullopt;
    if (!file_) return files_->prepared(epoch, false, 0, 0, is_last);

    if (parquet_) parquet_->finish();
    parquet_.reset();
    const std::int64_t bytes = must(file_->Tell());
    must(std::exchange(file_, nullptr)->Close());
    return files_->prepared(epoch, true, std::exchange(rows_, 0), bytes, is_last);
  }

 private:
  // Readers may have taken other files away, but a store of dead letters is the job's own.
  void check_range(const SinkContext& context) const {
    if (context.dead_letters && !lines_ && !is_object_path(options_.path)) return;
    throw PipelineError(
        message("a range cannot be replayed into {}, since files are replaced whole. "
                "Write those rows to a table, or leave out --from and --to.",
                names_.pattern()),
        options_.path);
  }

  void start_file() {
    has_files_ = true;
    file_ = disk_->create(files_->stage(epoch_));
    if (lines_) {
      must(file_->Write(lines_->header()));
    } else {
      parquet_.emplace(*schema_, options_.encoding.compression, file_);
    }
  }

  FileSinkOptions options_;
  SchemaPtr schema_;
  OutputNames names_;
  /// Empty for Parquet.
  std::optional<LineEncoder> lines_;

  std::string rewritten_rows_;
  std::optional<OutputFiles> files_;
  Disk* disk_ = nullptr;
  bool dead_letters_ = false;
  bool begun_ = false;
  bool is_ending_ = false;
  bool has_files_ = false;

  Epoch epoch_ = 0;
  std::shared_ptr<arrow::io::OutputStream> file_;
  std::optional<ParquetWriter> parquet_;
  std::int64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_file_sink(FileSinkOptions options, SchemaPtr schema) {
  if (options.path == "-") {
    return make_console_sink(Console::out, options.encoding, schema);
  }
  check_url(options.path);
  if (is_object_path(options.path) && folder_of(options.path).ends_with(":/")) options.path += '/';
  if (options.path.empty() || options.path.contains('*') || options.path.contains('\0') ||
      options.path.starts_with("/dev/std")) {
    throw PipelineError(message("`{}` cannot begin the names of files. Give a `path` such as "
                                "out/rows, or \"-\" for standard output.",
                                options.path),
                        options.path);
  }
  return std::make_unique<FileSink>(std::move(options), std::move(schema));
}

}  // namespace millrace
