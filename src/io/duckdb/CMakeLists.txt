millrace_folder(duckdb USES tables)
