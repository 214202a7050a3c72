#include "io/bigquery/table_api.h"

#include <google/cloud/credentials.h>
#include <google/cloud/internal/rest_client.h>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace millrace::bigquery {
namespace {

namespace cloud = google::cloud;
namespace rest = cloud::rest_internal;
using Json = nlohmann::json;

constexpr std::chrono::seconds kLongestStall{60};
constexpr int kNotFound = 404;
constexpr int kConflict = 409;

Json json_of(const Columns& columns) {
  Json fields = Json::array();
  for (const Column& column : columns) {
    Json field{{"name", column.name}, {"type", column.type}, {"mode", "NULLABLE"}};
    if (column.required) field["mode"] = "REQUIRED";
    if (column.repeated) field["mode"] = "REPEATED";
    if (!column.fields.empty()) field["fields"] = json_of(column.fields);
    fields.push_back(std::move(field));
  }
  return fields;
}

Columns columns_in(const Json& owner) {
  static const std::map<std::string, std::string> modern{
      {"INTEGER", "INT64"}, {"FLOAT", "FLOAT64"}, {"BOOLEAN", "BOOL"}, {"RECORD", "STRUCT"}};
  Columns columns;
  for (const Json& field : owner.value("fields", Json::array())) {
    const std::string type = field.at("type");
    const std::string mode = field.value("mode", "");
    columns.push_back({.name = field.at("name"),
                       .type = modern.contains(type) ? modern.at(type) : type,
                       .required = mode == "REQUIRED",
                       .repeated = mode == "REPEATED",
                       .has_default = field.contains("defaultValueExpression"),
                       .fields = columns_in(field)});
    if (field.contains("precision")) columns.back().scale = std::stoi(field.value("scale", "0"));
  }
  return columns;
}

std::string dataset_path(const TableId& id) {
  return message("projects/{}/datasets/{}", id.project, id.dataset);
}

[[noreturn]] void throw_status(const cloud::Status& status) {
  throw_fault(static_cast<int>(status.code()), status.message());
}

}  // namespace

struct TableApi::Client {
  std::unique_ptr<rest::RestClient> http;

  static rest::RestRequest request_for(const std::string& path) {
    return rest::RestRequest("bigquery/v2/" + path).AddHeader("content-type", "application/json");
  }

  /// Null if the HTTP status is `tolerated`.
  static Json answer_of(cloud::StatusOr<std::unique_ptr<rest::RestResponse>> sent, int tolerated) {
    if (!sent) throw_status(sent.status());
    rest::RestResponse& response = **sent;
    if (response.StatusCode() == tolerated) return nullptr;
    const rest::HttpStatusCode code = response.StatusCode();
    const bool has_failed = rest::IsHttpError(response);
    const auto body = rest::ReadAll(std::move(response).ExtractPayload());
    if (!body) throw_status(body.status());
    Json answer = Json::parse(*body, nullptr, /*allow_exceptions=*/false);
    if (has_failed) {
      // The library would quote the whole body, which from a proxy is a page of HTML.
      const Json::json_pointer reason("/error/message");
      throw_fault(static_cast<int>(rest::MapHttpCodeToStatus(code)),
                  answer.contains(reason) && answer[reason].is_string()
                      ? answer[reason].get<std::string>()
                      : message("HTTP status {}", static_cast<int>(code)));
    }
    if (!answer.is_object()) throw Unavailable("BigQuery: its answer is not JSON");
    return answer;
  }

  Json get(const rest::RestRequest& request, int tolerated = 0) const {
    rest::RestContext context;
    return answer_of(http->Get(context, request), tolerated);
  }

  Json post(const std::string& path, const Json& body, int tolerated = 0) const {
    rest::RestContext context;
    const std::string text = body.dump(-1, ' ', false, Json::error_handler_t::ignore);
    return answer_of(http->Post(context, request_for(path), {absl::MakeConstSpan(text)}),
                     tolerated);
  }

  void patch(const std::string& path, const Json& body) const {
    rest::RestContext context;
    const std::string text = body.dump();
    answer_of(http->Patch(context, request_for(path), {absl::MakeConstSpan(text)}), 0);
  }
};

TableApi::TableApi(const std::optional<Emulator>& emulator) {
  cloud::Options options;
  options.set<cloud::UnifiedCredentialsOption>(emulator ? cloud::MakeInsecureCredentials()
                                                        : cloud::MakeGoogleDefaultCredentials());
  options.set<rest::TransferStallTimeoutOption>(kLongestStall);
  options.set<rest::DownloadStallTimeoutOption>(kLongestStall);
  const std::string endpoint =
      emulator ? "http://" + emulator->rest : "https://bigquery.googleapis.com";
  client_ = std::make_unique<Client>(rest::MakeDefaultRestClient(endpoint, std::move(options)));
}

TableApi::~TableApi() = default;

bool TableApi::has_dataset(const TableId& id) {
  return !client_->get(Client::request_for(dataset_path(id)), kNotFound).is_null();
}

std::optional<Table> TableApi::find(const TableId& id) {
  const Json found = client_->get(Client::request_for(id.path()), kNotFound);
  if (found.is_null()) return std::nullopt;
  Table table{.columns = columns_in(found.value("schema", Json::object()))};
  found.value("labels", Json::object()).get_to(table.labels);
  found.value(Json::json_pointer("/tableConstraints/primaryKey/columns"), Json::array())
      .get_to(table.primary_key);
  return table;
}

void TableApi::create(const TableId& id, const Table& table) {
  Json body;
  body["tableReference"] = {
      {"projectId", id.project}, {"datasetId", id.dataset}, {"tableId", id.table}};
  body["schema"]["fields"] = json_of(table.columns);
  if (!table.primary_key.empty()) {
    body["tableConstraints"]["primaryKey"]["columns"] = table.primary_key;
  }
  if (!table.clustering.empty()) body["clustering"]["fields"] = table.clustering;
  if (const auto& partitioning = table.partitioning) {
    body["timePartitioning"]["type"] = partitioning->unit;
    if (!partitioning->field.empty()) body["timePartitioning"]["field"] = partitioning->field;
  }
  client_->post(dataset_path(id) + "/tables", body, kConflict);
}

void TableApi::add_columns(const TableId& id, const Columns& columns) {
  // The old columns go back as they came, with their descriptions and policies.
  Json body;
  body["schema"] = client_->get(Client::request_for(id.path())).value("schema", Json::object());
  for (const Json& field : json_of(columns)) body["schema"]["fields"].push_back(field);
  client_->patch(id.path(), body);
}

void TableApi::set_labels(const TableId& id, const std::map<std::string, std::string>& labels) {
  client_->patch(id.path(), {{"labels", labels}});
}

std::vector<std::vector<std::string>> TableApi::query(const std::string& project,
                                                      const std::string& sql) {
  const std::string path = message("projects/{}/queries", project);
  std::vector<std::vector<std::string>> rows;
  for (Json page = client_->post(path, {{"query", sql}, {"useLegacySql", false}});;) {
    for (const Json& row : page.value("rows", Json::array())) {
      std::vector<std::string>& values = rows.emplace_back();
      for (const Json& cell : row.at("f")) {
        values.push_back(cell.at("v").is_string() ? cell.at("v").get<std::string>() : "");
      }
    }
    const std::string token = page.value("pageToken", "");
    if (page.value("jobComplete", false) && token.empty()) return rows;
    // The server holds this request for some seconds if the job is still running.
    const Json& job = page.at("jobReference");
    rest::RestRequest next = Client::request_for(path + "/" + job.value("jobId", ""));
    if (job.contains("location")) next.AddQueryParameter("location", job.at("location"));
    if (!token.empty()) next.AddQueryParameter("pageToken", token);
    page = client_->get(next);
  }
}

}  // namespace millrace::bigquery
