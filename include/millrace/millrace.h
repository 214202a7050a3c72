#pragma once

// All of the SDK but millrace/testing.h. docs/sdk.md is the manual.

#include "millrace/combine.h"
#include "millrace/connectors.h"
#include "millrace/custom_io.h"
#include "millrace/entities.h"
#include "millrace/grouping.h"
#include "millrace/io.h"
#include "millrace/par_do.h"
#include "millrace/program.h"
#include "millrace/rows.h"
#include "millrace/side_input.h"
#include "millrace/stateful.h"
