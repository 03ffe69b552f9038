// Where the ranks landed: their hosts, cores and GPUs.
#pragma once

#include "core/device.h"

// Collective. Says where the ranks are, and warns of a launch that wastes the machine. `lines` gets one for
// each host.
fw_status fw_report_placement(const struct fw_device *device, const char **lines);

// This rank's host, and the cores that it may run on, such as "0-3,8".
const char *fw_host_name(struct fw_arena *arena);
const char *fw_own_cores(struct fw_arena *arena);
