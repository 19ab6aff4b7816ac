/* The environment variables that name an install. */
#ifndef CUDACFG_INSTALL_VARIABLES_H
#define CUDACFG_INSTALL_VARIABLES_H

#include "scan/inventory.h"

enum variable_form {
	NAMES_TOOLKIT,  /* one toolkit's root */
	NAMES_CUDNN,    /* one cuDNN's root, or a folder or file of it */
	NAMES_COMPILER, /* nvcc */
	NAMES_SEVERAL,  /* a list of places, or of -I and -L flags */
	NAMES_SDK,      /* an HPC SDK release, which holds several toolkits */
};

struct variable {
	const char *name;
	enum variable_form form;
	enum reach reach;
};

/* Ends with a NULL name. */
extern const struct variable install_variables[];

#endif
