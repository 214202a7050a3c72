millrace_folder(duckdb USES reruns spool sql)
