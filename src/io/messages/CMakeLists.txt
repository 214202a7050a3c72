millrace_folder(messages USES formats protobuf tables)
