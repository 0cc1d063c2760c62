#include "faults.h"

bool planted::is_faulty() { return PLANTED_FAULTS; }
