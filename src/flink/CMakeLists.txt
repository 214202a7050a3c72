millrace_folder(flink USES archive engine files spool)
# The Java side travels inside the program as text, so that building needs no JDK.
millrace_embed(millrace_flink millrace::flink java_sources ${PROJECT_SOURCE_DIR}/flink *)
