#include "io/protobuf/json_form.h"

#include <map>
#include <vector>

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <google/protobuf/io/strtod.h>
#include <google/protobuf/json/json.h>

#include "base/text.h"
#include "data/json_text.h"

namespace millrace {
namespace {

namespace pb = google::protobuf;

/// Gathers the encodings of the fields that the descriptor lacks, by their paths.
void find_unknown_fields(const pb::Message& value, const std::string& path,
                         std::map<std::string, std::string>& found) {
  const pb::Reflection& reflection = *value.GetReflection();
  const pb::UnknownFieldSet& unknown = reflection.GetUnknownFields(value);
  for (int index = 0; index < unknown.field_count(); ++index) {
    pb::UnknownFieldSet one;
    one.AddField(unknown.field(index));
    std::string bytes;
    std::ignore = one.SerializeToString(&bytes);
    found[message("{}#{}", path, unknown.field(index).number())] += bytes;
  }
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(value, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    const std::string inner = message("{}{}.", path, field->name());
    if (!field->is_repeated()) {
      find_unknown_fields(reflection.GetMessage(value, field), inner, found);
      continue;
    }
    for (int index = 0; index < reflection.FieldSize(value, field); ++index) {
      find_unknown_fields(reflection.GetRepeatedMessage(value, field, index), inner, found);
    }
  }
}

/// One value of a field: the only one, or an item of a repeated field.
struct FieldValue {
  const pb::Message& holder;
  const pb::Reflection& reflection;
  const pb::FieldDescriptor& field;
  int index = 0;

  auto get(auto single, auto repeated) const {
    return field.is_repeated() ? (reflection.*repeated)(holder, &field, index)
                               : (reflection.*single)(holder, &field);
  }
  const pb::Message& as_message() const {
    return field.is_repeated() ? reflection.GetRepeatedMessage(holder, &field, index)
                               : reflection.GetMessage(holder, &field);
  }
};

/// Protobuf's printer takes several times as long as parsing does. So this spells the messages that
/// become plain columns, and leaves to it whatever has a form of its own or is kept as JSON text.
class JsonFormWriter {
 public:
  std::expected<std::string, std::string> write(const pb::Message& value) {
    json_.reserve(512);
    write_message(value, nullptr);
    if (!status_.ok()) return std::unexpected(std::string(status_.message()));
    std::map<std::string, std::string> unknown;
    if (may_have_unknown_) find_unknown_fields(value, "", unknown);
    for (const auto& [path, encoding] : unknown) {
      json_.pop_back();
      json_ +=
          message(R"({}"{}":"{}"})", json_ == "{" ? "" : ",", path, absl::Base64Escape(encoding));
    }
    return std::move(json_);
  }

 private:
  struct Enclosing {
    const pb::Descriptor* type;
    const Enclosing* outer;
  };

  static bool is_plain(const pb::Descriptor& type, const Enclosing* around) {
    for (; around != nullptr; around = around->outer) {
      if (around->type == &type) return false;
    }
    for (int index = 0; index < type.field_count(); ++index) {
      const pb::FieldDescriptor& field = *type.field(index);
      const bool is_null_value = field.cpp_type() == pb::FieldDescriptor::CPPTYPE_ENUM &&
                                 field.enum_type()->full_name() == "google.protobuf.NullValue";
      if (field.is_map() || field.type() == pb::FieldDescriptor::TYPE_GROUP || is_null_value)
        return false;
    }
    return type.well_known_type() == pb::Descriptor::WELLKNOWNTYPE_UNSPECIFIED &&
           type.extension_range_count() == 0;
  }

  void write_message(const pb::Message& value, const Enclosing* around) {
    const pb::Descriptor& type = *value.GetDescriptor();
    const pb::Reflection& reflection = *value.GetReflection();
    may_have_unknown_ |= !reflection.GetUnknownFields(value).empty();
    if (type.well_known_type() == pb::Descriptor::WELLKNOWNTYPE_TIMESTAMP && write_time(value))
      return;
    if (!is_plain(type, around)) return print(value);

    const Enclosing here{&type, around};
    json_ += '{';
    for (int index = 0; index < type.field_count(); ++index) {
      const pb::FieldDescriptor& field = *type.field(index);
      if (field.has_presence() && !reflection.HasField(value, &field)) continue;
      if (json_.back() != '{') json_ += ',';
      write_json_string(field.name(), json_);
      json_ += ':';
      if (!field.is_repeated()) {
        write_value({value, reflection, field}, here);
        continue;
      }
      json_ += '[';
      for (int item = 0; item < reflection.FieldSize(value, &field); ++item) {
        if (item > 0) json_ += ',';
        write_value({value, reflection, field, item}, here);
      }
      json_ += ']';
    }
    json_ += '}';
  }

  void write_value(const FieldValue& value, const Enclosing& here) {
    using Get = pb::Reflection;
    const auto number = [&](auto single, auto repeated) {
      absl::StrAppend(&json_, value.get(single, repeated));
    };
    switch (value.field.cpp_type()) {
      case pb::FieldDescriptor::CPPTYPE_INT32:
        return number(&Get::GetInt32, &Get::GetRepeatedInt32);
      case pb::FieldDescriptor::CPPTYPE_INT64:
        return number(&Get::GetInt64, &Get::GetRepeatedInt64);
      case pb::FieldDescriptor::CPPTYPE_UINT32:
        return number(&Get::GetUInt32, &Get::GetRepeatedUInt32);
      case pb::FieldDescriptor::CPPTYPE_UINT64:
        return number(&Get::GetUInt64, &Get::GetRepeatedUInt64);
      case pb::FieldDescriptor::CPPTYPE_DOUBLE:
        return write_double(value.get(&Get::GetDouble, &Get::GetRepeatedDouble));
      case pb::FieldDescriptor::CPPTYPE_FLOAT:
        return write_float(value.get(&Get::GetFloat, &Get::GetRepeatedFloat));
      case pb::FieldDescriptor::CPPTYPE_BOOL:
        json_ += value.get(&Get::GetBool, &Get::GetRepeatedBool) ? "true" : "false";
        return;
      case pb::FieldDescriptor::CPPTYPE_ENUM: {
        const int code = value.get(&Get::GetEnumValue, &Get::GetRepeatedEnumValue);
        const pb::EnumValueDescriptor* known = value.field.enum_type()->FindValueByNumber(code);
        return known != nullptr ? write_json_string(known->name(), json_)
                                : absl::StrAppend(&json_, code);
      }
      case pb::FieldDescriptor::CPPTYPE_STRING: {
        const std::string text = value.get(&Get::GetString, &Get::GetRepeatedString);
        if (value.field.type() != pb::FieldDescriptor::TYPE_BYTES)
          return write_json_string(text, json_);
        return write_json_string(absl::Base64Escape(text), json_);
      }
      case pb::FieldDescriptor::CPPTYPE_MESSAGE: return write_message(value.as_message(), &here);
    }
  }

  /// By its own digits, so that 0.1 does not become 0.10000000149.
  void write_float(float number) {
    if (!std::isfinite(number)) return write_double(number);
    json_ += pb::io::SimpleFtoa(number);
  }

  void write_double(double number) {
    if (!std::isfinite(number)) {
      return write_json_string(std::isnan(number) ? "NaN"
                               : number > 0       ? "Infinity"
                                                  : "-Infinity",
                               json_);
    }
    std::array<char, 32> digits;
    json_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  }

  /// Unless it is out of range, which the printer explains.
  bool write_time(const pb::Message& value) {
    constexpr std::int64_t kYear1 = -62'135'596'800;
    constexpr std::int64_t kYear10000 = 253'402'300'800;
    const pb::Descriptor& type = *value.GetDescriptor();
    const std::int64_t seconds = value.GetReflection()->GetInt64(value, type.field(0));
    const std::int32_t nanos = value.GetReflection()->GetInt32(value, type.field(1));
    if (seconds < kYear1 || seconds >= kYear10000 || nanos < 0 || nanos > 999'999'999) return false;
    const Timestamp time(std::chrono::seconds(seconds) + Duration(nanos / 1000));
    write_json_string(format_timestamp(time), json_);
    return true;
  }

  void print(const pb::Message& value) {
    may_have_unknown_ = true;
    std::string printed;
    status_.Update(pb::json::MessageToJsonString(
        value, &printed,
        {.always_print_fields_with_no_presence = true, .preserve_proto_field_names = true}));
    json_ += printed;
  }

  std::string json_;
  absl::Status status_;
  bool may_have_unknown_ = false;
};

}  // namespace

std::expected<std::string, std::string> json_form(const google::protobuf::Message& value) {
  return JsonFormWriter().write(value);
}

}  // namespace millrace
