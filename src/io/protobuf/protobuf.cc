#include "io/protobuf/protobuf.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <vector>

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/json/json.h>

#include "base/text.h"
#include "io/protobuf/json_form.h"
#include "millrace/errors.h"

namespace millrace {
namespace {

namespace pb = google::protobuf;

/// Spells a message's fields as a schema, following Protobuf's mapping to JSON.
class SchemaWriter {
 public:
  std::string fields_of(const pb::Descriptor& type, std::string_view separator) {
    enclosing_.push_back(&type);
    std::vector<std::string> fields;
    for (int index = 0; index < type.field_count(); ++index) {
      const pb::FieldDescriptor& field = *type.field(index);
      if (++fields_ > kMostFields) {
        throw PipelineError(message("the message has over {} fields in all.", kMostFields));
      }
      const std::string item = field.is_map() ? "JSON" : type_of(field);
      const bool is_list = field.is_repeated() && !field.is_map();
      fields.push_back(
          message(is_list ? "{}{}ARRAY<{}>" : "{}{}{}", field.name(), separator, item));
    }
    enclosing_.pop_back();
    return join(fields);
  }

 private:
  static constexpr int kMostFields = 10'000;

  std::string type_of(const pb::FieldDescriptor& field) {
    using Field = pb::FieldDescriptor;
    switch (field.cpp_type()) {
      case Field::CPPTYPE_BOOL: return "BOOL";
      case Field::CPPTYPE_INT32:
      case Field::CPPTYPE_INT64:
      case Field::CPPTYPE_UINT32: return "INT64";
      case Field::CPPTYPE_UINT64: return "NUMERIC(20, 0)";
      case Field::CPPTYPE_FLOAT:
      case Field::CPPTYPE_DOUBLE: return "FLOAT64";
      case Field::CPPTYPE_MESSAGE: return type_of(*field.message_type());
      default: return field.type() == Field::TYPE_BYTES ? "BYTES" : "STRING";
    }
  }

  std::string type_of(const pb::Descriptor& type) {
    switch (type.well_known_type()) {
      case pb::Descriptor::WELLKNOWNTYPE_UNSPECIFIED: break;
      case pb::Descriptor::WELLKNOWNTYPE_TIMESTAMP: return "TIMESTAMP";
      case pb::Descriptor::WELLKNOWNTYPE_DURATION:
      case pb::Descriptor::WELLKNOWNTYPE_FIELDMASK: return "STRING";
      default:
        return type.file()->name().ends_with("wrappers.proto") ? type_of(*type.field(0)) : "JSON";
    }
    if (type.field_count() == 0 || std::ranges::contains(enclosing_, &type)) return "JSON";
    return message("STRUCT<{}>", fields_of(type, " "));
  }

  std::vector<const pb::Descriptor*> enclosing_;
  int fields_ = 0;
};

class DynamicType final : public ProtoType {
 public:
  DynamicType(const std::string& path, const std::string& message_name) {
    constexpr auto kMend = "Make one with `protoc --include_imports --descriptor_set_out=FILE`.";
    pb::FileDescriptorSet files;
    if (std::ifstream in(path, std::ios::binary); !in || !files.ParseFromIstream(&in)) {
      throw PipelineError(message("cannot read a descriptor set from `{}`. {}", path, kMend), path);
    }
    std::vector<std::string> names;
    for (const pb::FileDescriptorProto& file : files.file()) {
      const bool has_imports = std::ranges::all_of(file.dependency(), [&](const std::string& name) {
        return pool_.FindFileByName(name) != nullptr;
      });
      const pb::FileDescriptor* built = has_imports ? pool_.BuildFile(file) : nullptr;
      if (built == nullptr) {
        throw PipelineError(message("`{}` lacks part of {}. {}", path, file.name(), kMend), path);
      }
      for (int index = 0; index < built->message_type_count(); ++index) {
        names.emplace_back(built->message_type(index)->full_name());
      }
    }
    const pb::Descriptor* type = pool_.FindMessageTypeByName(message_name);
    if (type == nullptr) {
      throw PipelineError(message("`{}` has no message `{}`. {}", path, message_name,
                                  did_you_mean(message_name, names)),
                          message_name);
    }
    prototype_ = factory_.GetPrototype(type);
  }

  std::string schema() const override {
    return SchemaWriter().fields_of(*prototype_->GetDescriptor(), ":");
  }

  Translated to_json(std::string_view bytes) const override {
    alignas(std::max_align_t) std::array<char, 4096> room;
    pb::Arena arena(room.data(), room.size());
    pb::Message& value = *prototype_->New(&arena);
    if (!value.ParsePartialFromString(bytes) || !value.IsInitialized()) {
      return std::unexpected(message("the bytes are not a Protobuf `{}`", value.GetTypeName()));
    }
    return json_form(value);
  }

  Translated from_json(std::string_view json) const override {
    const std::unique_ptr<pb::Message> value(prototype_->New());
    const absl::Status status = pb::json::JsonStringToMessage(json, value.get());
    if (!status.ok()) {
      return std::unexpected(
          message("the row is not a Protobuf `{}`: {}", value->GetTypeName(), status.message()));
    }
    return value->SerializeAsString();
  }

 private:
  pb::DescriptorPool pool_;
  pb::DynamicMessageFactory factory_;
  const pb::Message* prototype_ = nullptr;
};

std::unique_ptr<ProtoType> load(const std::string& path, const std::string& message_name) {
  return std::make_unique<DynamicType>(path, message_name);
}

}  // namespace

extern "C" const ProtobufConnector millrace_connector{.load = load};

}  // namespace millrace
