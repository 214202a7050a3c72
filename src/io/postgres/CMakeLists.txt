millrace_find_library(pq libpq-fe.h)
millrace_connector(postgres USES formats tables LINKS external::pq)
