// The results of the monitors that keep Fourier sums. All are divided by the first source's pulse.
#pragma once

#include "fdtd/report.h"

// Collective. For dft, flux, far_field and mode.
fw_status fdtd_report_spectra(const struct fdtd_report *report);
