#include "formats/schema.h"
