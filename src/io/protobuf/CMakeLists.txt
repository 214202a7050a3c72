find_package(Protobuf CONFIG REQUIRED)
millrace_connector(protobuf USES base LINKS protobuf::libprotobuf absl::strings)
