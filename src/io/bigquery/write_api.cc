#include "io/bigquery/write_api.h"

#include <google/cloud/bigquery/storage/v1/storage.grpc.pb.h>
#include <grpcpp/create_channel.h>

#include "base/text.h"

namespace millrace::bigquery {
namespace {

namespace api = google::cloud::bigquery::storage::v1;
using google::protobuf::DescriptorProto;
using Field = google::protobuf::FieldDescriptorProto;

constexpr std::chrono::seconds kLongestCall{120};
constexpr std::string_view kDefaultStream = "/streams/_default";

std::shared_ptr<grpc::Channel> connect(const std::optional<Emulator>& emulator) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  if (emulator) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return grpc::CreateCustomChannel(emulator->grpc, grpc::InsecureChannelCredentials(), arguments);
  }
  const auto credentials = grpc::GoogleDefaultCredentials();
  if (!credentials) {
    throw JobError(
        "there are no credentials for BigQuery. Run `gcloud auth application-default login`, or "
        "set GOOGLE_APPLICATION_CREDENTIALS.");
  }
  return grpc::CreateCustomChannel("bigquerystorage.googleapis.com", credentials, arguments);
}

/// The service finds the table's region from this header.
void aim(grpc::ClientContext& context, const std::string& resource) {
  context.AddMetadata("x-goog-request-params", resource);
  context.set_deadline(std::chrono::system_clock::now() + kLongestCall);
}

Field::Type wire_type(const std::string& type) {
  if (type == "BOOL") return Field::TYPE_BOOL;
  if (type == "INT64" || type == "TIMESTAMP") return Field::TYPE_INT64;
  if (type == "DATE") return Field::TYPE_INT32;
  if (type == "FLOAT64") return Field::TYPE_DOUBLE;
  if (type == "BYTES") return Field::TYPE_BYTES;
  return type == "STRUCT" ? Field::TYPE_MESSAGE : Field::TYPE_STRING;
}

void describe(const Columns& columns, const std::string& name, DescriptorProto& type) {
  type.set_name(name);
  for (const Column& column : columns) {
    Field& field = *type.add_field();
    field.set_name(column.name);
    field.set_number(type.field_size());
    field.set_label(column.repeated ? Field::LABEL_REPEATED : Field::LABEL_OPTIONAL);
    field.set_type(wire_type(column.type));
    if (field.type() != Field::TYPE_MESSAGE) continue;
    const std::string nested = message("{}_{}", name, field.number());
    field.set_type_name(nested);
    describe(column.fields, nested, *type.add_nested_type());
  }
}

AppendResult result_of(const api::AppendRowsResponse& response) {
  AppendResult result{response.error().code(), response.error().message()};
  for (const api::RowError& error : response.row_errors()) {
    result.row_errors.emplace_back(error.index(), error.message());
  }
  for (const auto& detail : response.error().details()) {
    // A column that has just been added takes a while to reach this API.
    if (api::StorageError error; detail.UnpackTo(&error) &&
                                 error.code() == api::StorageError::SCHEMA_MISMATCH_EXTRA_FIELDS) {
      result.code = grpc::UNAVAILABLE;
    }
  }
  return result;
}

}  // namespace

bool AppendResult::landed() const {
  return row_errors.empty() && (code == grpc::OK || code == grpc::ALREADY_EXISTS);
}

// An idle stream is finalized, and the codes for that also stand for other faults.
bool AppendResult::stream_is_gone() const {
  const bool is_refused = code == grpc::INVALID_ARGUMENT || code == grpc::FAILED_PRECONDITION;
  return code == grpc::NOT_FOUND ||
         (is_refused && row_errors.empty() && to_lower(reason).contains(" finalized"));
}

struct WriteApi::Stub {
  explicit Stub(const std::shared_ptr<grpc::Channel>& channel) : calls(channel) {}
  api::BigQueryWrite::Stub calls;
};

WriteApi::WriteApi(const std::optional<Emulator>& emulator)
    : stub_(std::make_unique<Stub>(connect(emulator))) {}

WriteApi::~WriteApi() = default;

std::string WriteApi::create_stream(const TableId& table) {
  api::CreateWriteStreamRequest request;
  request.set_parent(table.path());
  request.mutable_write_stream()->set_type(api::WriteStream::COMMITTED);
  grpc::ClientContext context;
  aim(context, "parent=" + table.path());
  api::WriteStream stream;
  const grpc::Status status = stub_->calls.CreateWriteStream(&context, request, &stream);
  if (status.ok()) return stream.name();
  if (status.error_code() == grpc::NOT_FOUND) {
    throw NotFound(message("BigQuery: {}", status.error_message()));
  }
  throw_fault(status.error_code(), status.error_message());
}

std::string WriteApi::default_stream(const TableId& table) {
  return message("{}{}", table.path(), kDefaultStream);
}

std::vector<AppendResult> WriteApi::append(const std::string& stream, const Columns& columns,
                                           std::span<const Append> appends) {
  grpc::ClientContext context;
  aim(context, "write_stream=" + stream);
  const auto call = stub_->calls.AppendRows(&context);
  for (const Append& append : appends) {
    api::AppendRowsRequest request;
    request.set_write_stream(stream);
    if (!stream.ends_with(kDefaultStream)) request.mutable_offset()->set_value(append.offset);
    auto& data = *request.mutable_proto_rows();
    if (&append == appends.data()) {
      describe(columns, "MillraceRow", *data.mutable_writer_schema()->mutable_proto_descriptor());
    }
    for (std::size_t start = 0; const std::size_t end : append.ends) {
      data.mutable_rows()->add_serialized_rows(&append.bytes[start], end - start);
      start = end;
    }
    if (!call->Write(request)) break;
  }
  call->WritesDone();

  std::vector<AppendResult> results;
  for (api::AppendRowsResponse response; call->Read(&response);) {
    results.push_back(result_of(response));
  }
  const grpc::Status status = call->Finish();
  AppendResult unanswered{status.error_code(), status.error_message()};
  if (unanswered.landed()) unanswered = {grpc::UNAVAILABLE, "the stream closed without an answer"};
  results.resize(appends.size(), unanswered);
  return results;
}

}  // namespace millrace::bigquery
