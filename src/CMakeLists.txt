millrace_add_subfolders(.)
millrace_add_subfolders(io)

# Under a sanitizer, Abseil's headers describe other types than its prebuilt library has.
if(MILLRACE_SANITIZED)
  foreach(module IN ITEMS bigquery protobuf pubsub)
    target_compile_options(millrace-${module} PRIVATE -fno-sanitize=all)
  endforeach()
endif()
