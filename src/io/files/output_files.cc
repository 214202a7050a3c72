#include "io/files/output_files.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "host/disk.h"
#include "io/files/file_queries.h"
#include "io/reruns/input_names.h"
#include "millrace/bytes.h"

namespace millrace {
namespace {

struct Token {
  bool has_file = false;
  std::int64_t rows = 0;
  bool is_last = false;

  std::string bytes() const {
    std::string out;
    ByteWriter(out).fixed(has_file);
    ByteWriter(out).signed_varint(rows);
    ByteWriter(out).fixed(is_last);
    return out;
  }

  static Token of(const Committable& epoch) {
    ByteReader in(epoch.token);
    return {.has_file = in.fixed<bool>(), .rows = in.signed_varint(), .is_last = in.fixed<bool>()};
  }
};

void check_not_watched(const std::string& file, const SinkContext& run) {
  for (const Input& input : run.inputs) {
    if (input.fingerprint != kWatchedPath || !path_covers(input.name, file)) continue;
    throw PipelineError(
        message("`{}` would write files such as {}, which its source watches as `{}`, so the job "
                "would read its own output for ever. Write to another folder.",
                run.step, file, input.name));
  }
}

}  // namespace

OutputFiles::OutputFiles(OutputNames names, WriteDisposition disposition, SinkContext context)
    : names_(std::move(names)),
      disposition_(disposition),
      context_(std::move(context)),
      disk_(context_.disk),
      place_(output_place(names_.folder(), *disk_)),
      writer_(OutputNames::writer_of(context_)),
      record_(OutputRecord::load(*place_, names_.record(writer_))),
      had_begun_(record_.epoch > 0 || !context_.pending.empty()) {
  check_not_watched(names_.visible(writer_, context_.next_epoch), context_);
  // Deleting the dead letters is a fair way to clear them.
  if (!context_.dead_letters) check_progress(names_.pattern(), record_.epoch, context_);
  if (!had_begun_) check_new_run();
  for (const std::string& name : disk_->list(context_.staging)) {
    const std::string path = message("{}/{}", context_.staging, name);
    const auto is_it = [&](const Committable& pending) { return waiting(pending.epoch) == path; };
    if (std::ranges::none_of(context_.pending, is_it)) disk_->remove(path);
  }
}

std::string OutputFiles::waiting(Epoch epoch) const {
  return message("{}/{}.staged", context_.staging, epoch);
}

bool OutputFiles::has_rows() const {
  const auto has_file = [](const Committable& epoch) { return Token::of(epoch).has_file; };
  return record_.rows > 0 || std::ranges::any_of(context_.pending, has_file);
}

std::string OutputFiles::stage(Epoch epoch) const {
  disk_->make_folder(context_.staging);
  return waiting(epoch);
}

Prepared OutputFiles::prepared(Epoch epoch, bool has_file, std::int64_t rows, std::int64_t bytes,
                               bool is_last) const {
  Prepared prepared{.token = Token{has_file, rows, is_last}.bytes(), .bytes = bytes};
  if (has_file) prepared.to_sync = {waiting(epoch), context_.staging};
  return prepared;
}

std::optional<Difference> OutputFiles::preview(std::span<const Committable> epochs,
                                               const Encoding& encoding) const {
  std::vector<std::string> after;
  for (const Committable& epoch : epochs) {
    if (epoch.step != context_.step || !Token::of(epoch).has_file) continue;
    after.push_back(waiting(epoch.epoch));
  }
  return difference_of_files(earlier_files(), rewritten_rows_, after, encoding, context_);
}

std::vector<CommitCount> OutputFiles::commit(std::span<const Committable> epochs) {
  // A copy, since an outage can cut this short and have it called again.
  OutputRecord record = record_;
  place_->make_folder(names_.hidden_folder());
  for (const Committable& epoch : epochs) {
    if (epoch.epoch <= record.epoch) continue;
    const Token token = Token::of(epoch);
    if (token.has_file && !place_->bring_over(route_of(epoch.epoch))) {
      throw JobError(
          disagreement(names_.pattern(), message("{} has been deleted", waiting(epoch.epoch))));
    }
    record.rows += token.rows;
  }
  place_->sync(names_.hidden_folder());

  if (record.epoch == 0) {
    record.inputs = inputs_taken_by(context_);
    make_way();
  }
  // The record comes first. A reader may take a file away as soon as it appears, and then only
  // the record can tell a file that was shown from one that was lost.
  record.epoch = std::max(record.epoch, epochs.back().epoch);
  for (TakenInput& input : record.inputs) input.whole |= Token::of(epochs.back()).is_last;
  record.store(*place_, names_.record(writer_));
  record_ = std::move(record);

  for (const Committable& epoch : epochs) {
    place_->show(route_of(epoch.epoch));
    disk_->remove(waiting(epoch.epoch));
  }
  place_->sync(names_.folder());
  place_->sync(names_.hidden_folder());
  if (replaced_ == 0) return {};
  return {{context_.step, "replaced", std::exchange(replaced_, 0)}};
}

OutputRoute OutputFiles::route_of(Epoch epoch) const {
  return {waiting(epoch), names_.staged(writer_, epoch), names_.visible(writer_, epoch)};
}

std::map<std::string, OutputFiles::Earlier> OutputFiles::earlier_writers() const {
  std::map<std::string, Earlier> writers;
  for (const std::string& name : place_->list(names_.folder())) {
    const auto writer = names_.writer_of_visible(name);
    if (!writer || OutputNames::same_run(*writer, writer_)) continue;
    writers[*writer].files.push_back(message("{}/{}", names_.folder(), name));
  }
  for (auto& [writer, earlier] : writers) {
    earlier.record = OutputRecord::load(*place_, names_.record(writer));
  }
  return writers;
}

std::vector<std::string> OutputFiles::earlier_files() const {
  std::vector<std::string> files;
  for (const auto& [writer, earlier] : earlier_writers()) files.append_range(earlier.files);
  return files;
}

void OutputFiles::check_new_run() const {
  OccupiedTarget target{.name = names_.pattern(),
                        .disposition = disposition_,
                        .choices = "write to another `path`, or delete those files"};
  bool occupied = false;
  for (const auto& [writer, earlier] : earlier_writers()) {
    if (earlier.record.epoch > 0 && earlier.record.rows == 0) continue;
    occupied = true;
    target.taken.append_range(earlier.record.inputs);
  }
  if (occupied) check_rerun(target, context_);
}

void OutputFiles::make_way() {
  if (!rewritten_rows_.empty()) {
    replaced_ +=
        remove_from_parquet(earlier_files(), rewritten_rows_, names_.staged(writer_, 0), context_);
    return place_->sync(names_.folder());
  }
  const bool truncates =
      disposition_ == WriteDisposition::truncate || disposition_ == WriteDisposition::rewrite;
  const auto is_read_again = [&](const std::vector<TakenInput>& taken) {
    return std::ranges::any_of(find_stale_letters(taken, context_), &StaleLetters::whole_run);
  };
  for (const auto& [writer, earlier] : earlier_writers()) {
    if (!truncates && !(context_.dead_letters && is_read_again(earlier.record.inputs))) continue;
    for (const std::string& file : earlier.files) place_->remove(file);
    replaced_ += earlier.record.rows;
  }
  // No crash may bring those files back once the record says that the run has begun.
  place_->sync(names_.folder());
  if (!truncates) return;
  for (const std::string& name : place_->list(names_.hidden_folder())) {
    if (OutputNames::same_run(name, writer_)) continue;
    place_->remove(message("{}/{}", names_.hidden_folder(), name));
  }
}

}  // namespace millrace
