find_package(Protobuf CONFIG REQUIRED)
millrace_connector(protobuf USES data LINKS protobuf::libprotobuf absl::strings)
