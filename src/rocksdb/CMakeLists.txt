millrace_connector(rocksdb USES host LINKS external::rocksdb)
