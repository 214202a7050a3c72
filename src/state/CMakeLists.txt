millrace_folder(state USES data LINKS external::rocksdb)
