#pragma once

#include <optional>
#include <string>

#include "engine/job_options.h"
#include "engine/job_status.h"

namespace millrace::flink {

// What commands on this machine must know of a job that may be on Flink.

/// Whether the job runs there now, or has stopped with its state in Flink's checkpoints.
bool is_on_flink(const std::string& state_folder);

/// Comes before a run on this machine, which has locked the state folder. Throws PipelineError if
/// the job can carry on only on Flink. Otherwise it ends any Flink job that is waiting for slots.
void take_from_flink(const JobOptions& options);

/// Throws PipelineError if Flink's checkpoints may be ahead of the one in the state folder.
void require_clean_stop(const std::string& state_folder);

/// Always throws PipelineError.
[[noreturn]] void refuse_retry();
[[noreturn]] void refuse_inspection();

/// The status of a job that runs on a cluster with no command to answer for it.
std::optional<JobStatus> unattended_status(const std::string& state_folder);

}  // namespace millrace::flink
