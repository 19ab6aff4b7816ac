#include "base/asset.h"

#include "base/str.h"

const struct asset *asset_named(const char *name)
{
	for (const struct asset *asset = assets; asset->name; asset++)
		if (str_eq(asset->name, name))
			return asset;
	fprintf(stderr, "cudacfg: bug: %s is not compiled in\n", name);
	abort();
}

const char *asset_text(const char *name)
{
	return asset_named(name)->text;
}
