#include "cli/retry_desk.h"

#include "base/hash.h"
#include "cli/letters_text.h"
#include "cli/ready_job.h"
#include "engine/local_runner.h"
#include "flink/whereabouts.h"
#include "millrace/bytes.h"

namespace millrace {

std::string encode_retry(const RetryRequest& request, const ReadyJob& job) {
  std::string bytes;
  ByteWriter out(bytes);
  out.fixed(hash_bytes(job.options.identity));
  const auto& [step, kind, reason, contains] = request.filter;
  for (const std::string& text : {step, kind, reason, contains}) out.text(text);
  out.fixed(request.earlier_runs);
  if (request.edits) out.text(*request.edits);
  return bytes;
}

std::string RetryDesk::answer(std::string_view request) {
  auto* local = dynamic_cast<LocalRunner*>(&runner_);
  if (local == nullptr) flink::refuse_retry();
  if (job_.options.replay != nullptr) {
    throw JobError("the job is being replayed, which replaces its dead letters. Wait for that.");
  }
  ByteReader in(request);
  if (in.fixed<std::uint64_t>() != hash_bytes(job_.options.identity)) {
    throw PipelineError(
        "the job is running with another version of this pipeline, or other values for it. Stop "
        "the job, start it as it is now, and then retry.");
  }
  const auto text = [&] { return std::string(in.text()); };
  RetryRequest asked{.filter = {text(), text(), text(), text()}, .earlier_runs = in.fixed<bool>()};
  if (!in.done()) asked.edits = text();

  const std::scoped_lock lock(mutex_);
  const RetryOutcome outcome = retry_letters(*local, job_.graph, asked);
  std::string bytes;
  ByteWriter(bytes).fixed(outcome.untouched.count() == 0);
  return bytes + retry_text(outcome);
}

RetryAnswer decode_retry_answer(std::string_view answer) {
  ByteReader in(answer);
  const bool complete = in.fixed<bool>();
  return {std::string(in.rest()), complete};
}

}  // namespace millrace
