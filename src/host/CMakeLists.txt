millrace_folder(host USES base LINKS Arrow::arrow_shared Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(millrace_host PRIVATE nlohmann_json::nlohmann_json)
