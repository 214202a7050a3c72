# Only the `fuzz` preset builds these: see `make fuzz`.
if(NOT MILLRACE_FUZZ)
  return()
endif()

add_custom_target(fuzzers)
millrace_find_library(pq libpq-fe.h)

# Makes fuzz-NAME from NAME.cc. PARTS are single files of folders that would take long to compile.
function(millrace_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" "" "PARTS;LINKS")
  list(TRANSFORM fuzzer_PARTS PREPEND ${PROJECT_SOURCE_DIR}/src/)
  add_executable(fuzz-${name} ${name}.cc ${fuzzer_PARTS})
  target_link_libraries(fuzz-${name} PRIVATE millrace_formats ${fuzzer_LINKS})
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-${name})
endfunction()

millrace_fuzzer(files LINKS millrace_reruns
  PARTS io/files/bucket.cc io/files/byte_stream.cc io/files/file_heads.cc io/files/file_reader.cc
  io/files/listing.cc io/files/object_file.cc io/files/parquet_file.cc io/files/record_file.cc
  io/files/text_stream.cc)
millrace_fuzzer(pipeline LINKS yaml-cpp::yaml-cpp
  PARTS sql/quote.cc ui/access.cc yaml/config.cc yaml/parse_yaml.cc yaml/secrets.cc
  yaml/templates.cc yaml/transforms/generic.cc yaml/variables.cc yaml/written_sql.cc
  yaml/yaml_node.cc yaml/yaml_text.cc)
millrace_fuzzer(postgres LINKS external::pq
  PARTS io/postgres/address.cc io/postgres/copy_decoder.cc)
millrace_fuzzer(values)
