/* What the name of a wheel's file tells: NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl. */
#ifndef CUDACFG_WHEEL_H
#define CUDACFG_WHEEL_H

#include "base/list.h"
#include "base/version.h"

struct wheel {
	const char *name, *version;
	const char *pythons, *abis, *platforms; /* each is one tag, or several joined by dots */
};

/* The last part of a path or a URL, without a query, and with %2B as the + that it stands for. */
const char *file_name_in(const char *address);

/* NULL if the address is not that of a wheel, or is NULL. */
const struct wheel *wheel_at(const char *address);

/* Whether an installer takes it for that CPython, or on that Linux. An unknown version suits. */
bool wheel_suits_python(const struct wheel *wheel, struct version python);
bool wheel_suits_system(const struct wheel *wheel, const char *processor, struct version glibc);

#endif
