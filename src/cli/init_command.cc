#include "cli/init_command.h"

#include <algorithm>

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "base/characters.h"
#include "cli/print.h"
#include "cli/status_text.h"
#include "cli/text_table.h"
#include "host/disk.h"
#include "host/log.h"
#include "host/status.h"
#include "io/files/listing.h"
#include "starter/routes.h"

namespace millrace {
namespace {

std::string shell_word(std::string_view word) {
  const auto is_plain = [](char letter) {
    return is_word_letter(letter) || std::string_view("./:-").contains(letter);
  };
  if (std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string text = "'";
  for (const char letter : word) text += letter == '\'' ? R"('\'')" : std::string{letter};
  return text + "'";
}

void tell_of(const Findings& findings) {
  const Sample& sample = findings.sample;
  std::string text = message("The sample has {} of {}.", count_of(sample.rows->num_rows(), "row"),
                             count_of(sample.rows->num_columns(), "field"));
  if (findings.event_time) text += message(" Event time: `{}`.", findings.event_time->field);
  if (findings.id && findings.id->is_sure) text += message(" Id: `{}`.", findings.id->field);
  notice(printable(text));
  if (sample.failures > 0) {
    notice(printable(message("It also has {}. The first: {}",
                             count_of(sample.failures, "bad record"), sample.first_failure)));
  }
  for (const std::string& near_miss : sample.near_misses) notice(printable(near_miss));
  if (sample.header_doubt && sample.header_doubt->preamble_lines) {
    notice(
        printable(message("`{}` looks more like the header. If it is, delete the lines above it "
                          "and run `init` again.",
                          sample.header_doubt->line)));
  } else if (sample.header_doubt) {
    notice("The header could be a record. If it is one, run `init` again with --no-header.");
  }
  if (findings.doubts.dates || findings.doubts.numbers || findings.doubts.nulls) {
    notice("Some values have two readings, and stay text until you choose in the file.");
  }
}

std::string next_commands(const std::string& path, const FirstPipeline& pipeline) {
  std::string run = "  millrace run " + shell_word(path);
  for (const std::string& variable : pipeline.variables) run += " --var " + variable;
  std::string lines = message("{} --preview 5\n{}", run, run);
  if (!pipeline.query.empty()) lines += "\n  millrace sql";
  for (const std::string& word : pipeline.query) lines += " " + shell_word(word);
  return lines;
}

Findings findings_in(const Arguments& arguments) try {
  return {arguments.text("SAMPLE"),
          {.encoding = arguments.text_if_any("--encoding"),
           .csv = {.header = !arguments.has("--no-header")}}};
} catch (const PipelineError& error) {
  // The readers name the pipeline's option, and there is no pipeline yet.
  if (!std::string_view(error.what()).contains("`encoding: ")) throw;
  throw PipelineError(message("{} For `init`, that is --encoding NAME.", error.what()));
}

Exit init(const Arguments& arguments) {
  const std::string route = arguments.choice("--template");
  if (!arguments.has("SAMPLE") && !arguments.has("--template")) {
    throw PipelineError("name a sample file, or a --template such as kafka-to-duckdb.");
  }
  for (const char* flag : {"--encoding", "--no-header"}) {
    if (arguments.has("SAMPLE") || !arguments.has(flag)) continue;
    throw PipelineError(message("{} is said of a sample file, so name one.", flag));
  }
  const std::string path = arguments.has("--output") ? arguments.text("--output") : "pipeline.yaml";
  if (path != "-" && status_of(path).value_or(FileStatus{}).size > 0) {
    throw PipelineError(message("{} is there already. Name another file with --output.", path));
  }
  std::optional<Findings> findings;
  if (arguments.has("SAMPLE")) findings = findings_in(arguments);
  const FirstPipeline pipeline = first_pipeline(route, findings);
  if (findings) tell_of(*findings);
  if (path == "-") {
    print(pipeline.text);
    return Exit::done;
  }
  const auto file = local_disk().create(path);
  must(file->Write(pipeline.text));
  must(file->Close());
  notice(message("Wrote {}. Next:\n\n{}", path, next_commands(path, pipeline)));
  return Exit::done;
}

}  // namespace

Command init_command() {
  return {"init",
          "Write a first pipeline, from a sample file or a template",
          {{"SAMPLE", "", "A file, folder or glob of JSON, CSV, Parquet or text"},
           {.name = "--template",
            .value_name = "FROM-to-TO",
            .help = "From files (default), kafka, pubsub or postgres, to duckdb (default), parquet "
                    "or bigquery",
            .choices = route_names()},
           {"--encoding", "NAME", "The sample's, such as windows-1252 (default: UTF-8)"},
           {"--no-header", "", "The sample is CSV whose first line is a record"},
           {"--output", "FILE", "Where to write it, or - to print it (default: pipeline.yaml)"}},
          init};
}

}  // namespace millrace
