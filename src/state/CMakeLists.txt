millrace_folder(state USES data rocksdb)
