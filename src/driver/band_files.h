// The files that sheets are streamed into. Until the run is complete they lie under their part names.
#pragma once

#include "driver/bands.h"

// The size of the largest of them, headers apart.
double fw_band_files_largest_bytes(const struct fw_job *job);

// From here on, all but fw_band_files_write are collective.
fw_status fw_band_files_refuse_strangers(struct fw_job *job);
fw_status fw_band_files_create(struct fw_job *job); // lays out the results file too, with sheets or without
fw_status fw_band_files_open(struct fw_job *job);
fw_status fw_band_files_write(struct fw_bands *bands, const struct fw_sheet *sheet, int layer,
                              int64_t first_row, int64_t rows, const void *values);
fw_status fw_band_files_sync(struct fw_bands *bands);
fw_status fw_band_files_close(struct fw_bands *bands);

// Gives the FITS files their names.
fw_status fw_band_files_publish(struct fw_job *job);
