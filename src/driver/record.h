// What a file says about the run that made it: the case, the inputs, and where and with what it ran.
#pragma once

#include "driver/solver.h"

// Of results and checkpoints. Raise it, with a migration, when an older file would be misread.
enum { FW_FORMAT_VERSION = 1 };

// Adds the root attributes and /run.
fw_status fw_record_describe(const struct fw_job *job, struct fw_contents *contents);

// The rest is collective. Writes case.yaml.
fw_status fw_record_write_case(const struct fw_job *job);

// Refuses, by name, a case or an input that differs from the one in a file of the run folder: results,
// checkpoint or case.yaml. `is_same` is false where only keys that may change did.
fw_status fw_record_compare(const struct fw_job *job, const char *name, bool *is_same);
