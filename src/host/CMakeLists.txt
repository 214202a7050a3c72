millrace_folder(host USES base LINKS Arrow::arrow_shared Threads::Threads ${CMAKE_DL_LIBS})
