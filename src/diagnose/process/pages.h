/*
 * Libraries that the loader refuses on a kernel with large memory pages. Arm servers often have
 * 64 KiB, and some aarch64 wheels, such as cuDNN 9.1's, were patched for 4 KiB.
 */
#ifndef CUDACFG_PAGES_H
#define CUDACFG_PAGES_H

#include "diagnose/diagnose.h"
#include "diagnose/process/examination.h"

void check_page_size(struct examination *exam);

void rule_stack_fits_pages(struct diagnosis *diagnosis);

#endif
