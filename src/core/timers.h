// Where this rank's wall time goes. The process is always in exactly one phase, and starts in set-up.
#pragma once

enum fw_phase { FW_SETUP, FW_COMPUTE, FW_EXCHANGE, FW_OUTPUT, FW_PHASES };

// Seconds since the program started.
double fw_now(void);

// Returns the phase that ends, to be entered again afterwards.
enum fw_phase fw_enter_phase(enum fw_phase phase);

// Credits time that a device spent while the host was in another phase.
void fw_add_to_phase(enum fw_phase phase, double seconds);

double fw_phase_seconds(enum fw_phase phase);
