// The files that sheets are streamed into. Until the run is complete they lie under their part names.
#pragma once

#include "driver/bands.h"

// The size of the largest of them, headers apart.
double fw_band_files_largest_bytes(const struct fw_job *job);

// From here on, all but fw_band_files_write are collective.
fw_status fw_band_files_refuse_strangers(struct fw_job *job);
fw_status fw_band_files_create(struct fw_job *job); // lays out the results file too, with sheets or without
fw_status fw_band_files_open(struct fw_job *job);
fw_status fw_band_files_verify(struct fw_bands *bands); // the rows that a checkpoint calls done
fw_status fw_band_files_write(struct fw_bands *bands, struct fw_sheet *sheet, int layer, int64_t first_row,
                              int64_t rows, const void *values);
fw_status fw_band_files_sync(struct fw_bands *bands);
fw_status fw_band_files_close(struct fw_bands *bands);

// Gives the FITS files their names.
fw_status fw_band_files_publish(struct fw_job *job);

// The rest of the results is added in place, so a kill or a full disk could tear the file on whose maps a
// checkpoint counts. These make that step reversible, reverse it, and forget how.
fw_status fw_band_files_protect(struct fw_job *job);
fw_status fw_band_files_recover(struct fw_job *job);
fw_status fw_band_files_unprotect(struct fw_job *job);
