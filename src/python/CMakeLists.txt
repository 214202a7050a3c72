millrace_folder(python USES formats sql LINKS nlohmann_json::nlohmann_json)
# The Python half goes into the program as text, so that nothing more has to be installed.
millrace_embed(millrace_python millrace::python runtime_files ${CMAKE_CURRENT_SOURCE_DIR}/runtime *.py)
