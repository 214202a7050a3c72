millrace_folder(base LINKS external::xxhash)
