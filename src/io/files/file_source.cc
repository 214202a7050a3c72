#include "io/files/file_source.h"
