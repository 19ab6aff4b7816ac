/* From a GPU's name or id to its compute capability, by data/gpus.cfg. */
#ifndef CUDACFG_GPUS_H
#define CUDACFG_GPUS_H

#include "catalog/table.h"

extern struct data_file gpus_file;

/*
 * 86 for "GeForce RTX 3090", "gpu:rtx3090:2" or "g5.xlarge". Returns 0 with an error for an unknown
 * name, an ambiguous one, or another maker's GPU.
 */
int gpu_name_to_sm(const char *name, struct error *error);

/* The table's names that the name may stand for. With a NULL name, all of that architecture. */
struct strlist gpu_models(const char *name, int sm);

/* Splits at commas and semicolons, but not inside brackets, as in Slurm's "gpu:t4:2(S:0,1)". */
struct strlist gpu_names_in(const char *list);

/* Whether it is a small card that is bought for screens. The name may be NULL. */
bool gpu_is_display_card(const char *name);

/* 86 for "0x2204", a PCI device id of NVIDIA's; 0 for an unknown one and for NULL. */
int gpu_pci_id_to_sm(const char *id);

/* By the device tree's `compatible` names, or else by the text of /etc/nv_tegra_release; or 0. */
int gpu_tegra_to_sm(struct strlist compatible, const char *release);

#endif
