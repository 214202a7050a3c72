find_package(Arrow REQUIRED)
find_package(ArrowCompute REQUIRED)
find_package(Parquet REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)

# For libraries whose packages carry no CMake files of their own.
function(millrace_find_library name header)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  find_path(${name}_INCLUDE ${header} REQUIRED)
  add_library(external::${name} UNKNOWN IMPORTED)
  set_target_properties(external::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE})
endfunction()

millrace_find_library(duckdb duckdb.h)
millrace_find_library(iconv iconv.h)
millrace_find_library(mimalloc mimalloc.h)
millrace_find_library(rdkafka librdkafka/rdkafka.h)
millrace_find_library(rocksdb rocksdb/db.h)
millrace_find_library(xxhash xxhash.h)
