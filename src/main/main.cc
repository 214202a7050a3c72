#include "cli/millrace_command.h"
#include "yaml/catalogue.h"

int main(int argc, char** argv) {
  return millrace::run_millrace(millrace::Catalogue::standard(), argc, argv);
}
